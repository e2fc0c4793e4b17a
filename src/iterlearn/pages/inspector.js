// Reads the recorded replicate that learners.py packs, and describes any one of its learners.
//
// A frame is one of the generations that the page holds, which in a long run are not all of them.
// A cell is one seat in one frame, and its index is `frame * seats + seat`.

const ZERO_PROBABILITY_CODE = 65535;

/** Decode a compressed array from base64 into a typed array, such as a Uint8Array. */
async function unpackArray({ type, bytes }) {
  const text = atob(bytes);
  const compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const TypedArray = window[`${type[0].toUpperCase()}${type.slice(1)}Array`];
  return new TypedArray(await new Response(stream).arrayBuffer());
}

/** One recorded history. It has every property that `replicate_data` in learners.py returns. */
class Replicate {
  static async unpack(data) {
    const entries = Object.entries(data.arrays).map(async ([name, packed]) => [
      name,
      await unpackArray(packed),
    ]);
    return new Replicate(data, Object.fromEntries(await Promise.all(entries)));
  }

  constructor(data, arrays) {
    Object.assign(this, data, { arrays, seats: data.labels.length });
    this.cells = this.seats * this.frames.length;
    this.numbersPerGrammar = arrays.grammar.length / this.cells;
    // A cell's entries in the arrays about teachers run from its offset up to the next cell's.
    this.teacherOffsets = new Uint32Array(this.cells + 1);
    for (let cell = 0; cell < this.cells; cell++) {
      this.teacherOffsets[cell + 1] = this.teacherOffsets[cell] + arrays.teacherCount[cell];
    }
  }

  /** Return one row of a flattened array. By default the array has a row for each cell. */
  row(arrayName, index, width = this.arrays[arrayName].length / this.cells) {
    return Array.from(this.arrays[arrayName].subarray(index * width, (index + 1) * width));
  }

  /** Return a frame's ties. Each of its `rows` has x and y at each end, strength, and 1 if one-way. */
  tiesOf(frame) {
    const ties = this.ties[this.networks[frame]];
    const rows = Array.from({ length: ties.count }, (_, i) =>
      this.row("ties", ties.first + i, 6).map((value) => value / this.tieScale),
    );
    return { ...ties, rows };
  }

  /** Return the generation in which the learner in this cell was born. */
  born(cell) {
    return this.frames[Math.floor(cell / this.seats)] - this.arrays.age[cell];
  }

  /**
   * List the teachers of the learner in this cell, starting with the one that it heard most.
   * A teacher's `entry` indexes the arrays about teachers. Its `frame` is one in which it holds
   * its seat, or −1 if the page has no such frame.
   */
  teachers(cell) {
    const { arrays } = this;
    const learnerBorn = this.born(cell);
    const frameStep = this.frames[1] ?? 1;
    const teachers = [];
    for (let entry = this.teacherOffsets[cell]; entry < this.teacherOffsets[cell + 1]; entry++) {
      const seat = arrays.teacherSeat[entry];
      const born = learnerBorn - arrays.teacherBornAgo[entry];
      const heard = learnerBorn - arrays.teacherHeardAgo[entry];
      const nearFrames = [Math.floor(heard / frameStep), Math.ceil(heard / frameStep)];
      const frame = nearFrames.find((near) => this.born(near * this.seats + seat) === born) ?? -1;
      teachers.push({ entry, seat, born, frame, items: arrays.items[entry] });
    }
    return teachers;
  }

  /**
   * Return a learner's colour as an index into the palette or, for a number, into the ramp.
   * `index` is the learner's cell or, with `isTeacher`, its entry in the arrays about teachers.
   */
  colourIndex(colouring, index, seat, isTeacher = false) {
    const { array, attribute, span, names, codes } = colouring;
    const position = array === "grammar" ? index * this.numbersPerGrammar : index;
    const byAttribute = attribute !== undefined;
    const value = byAttribute
      ? this.attributes[attribute][seat]
      : this.arrays[isTeacher ? "teacherGrammar" : array][position];
    if (span) {
      const fraction = clamp((value - span[0]) / (span[1] - span[0]), 0, 1);
      return Math.round(fraction * (this.ramp.length - 1));
    }
    let code = value;
    if (byAttribute) code = names.indexOf(value);
    else if (codes) code = codes[value];
    // The last colour of the palette stands for "other".
    return code >= 0 && code < names.length ? code : this.palette.length - 1;
  }

  colour(colouring, colourIndex) {
    return (colouring.span ? this.ramp : this.palette)[colourIndex];
  }

  /** Return the name or the numbers of a grammar in the array "grammar" or "teacherGrammar". */
  grammarText(arrayName, index) {
    const values = this.row(arrayName, index, this.numbersPerGrammar);
    if (this.heldGrammars.length) return this.heldGrammars[values[0]];
    if (this.vectorNames.length) return this.vectorNames[values[1]];
    return values.map((value) => formatNumber(value)).join(", ");
  }

  /** Write out one of `traits` for the learner in this cell. A long vector is cut short. */
  traitText({ name, length, byPosition }, cell) {
    const total = this.arrays[`trait:${name}`][cell];
    if (!length) return formatNumber(total);
    const first = this.row(`vector:${name}`, cell);
    if (byPosition) {
      if (!total) return `all ${length} are 0`;
      const positions = first.slice(0, total).join(", ") + (total > first.length ? ", …" : "");
      return `1 at position${total > 1 ? "s" : ""} ${positions} (${total} of ${length})`;
    }
    const numbers = first.map((value) => formatNumber(value)).join(", ");
    if (length === first.length) return numbers;
    return `${numbers}, … (${length} numbers, mean ${formatNumber(total / length)})`;
  }

  /**
   * Write out a prior or a posterior. Its `values` are a probability for each grammar (or for each
   * of `topGrammars`, if given), a probability for each bit, or means followed by variances.
   */
  beliefText(values, topGrammars) {
    if (this.belief === "listed") {
      return values
        .map((p, i) => `${this.grammars[topGrammars?.[i] ?? i]}: ${formatNumber(p, 3)}`)
        .join("\n");
    }
    if (this.grammars.length)
      return `chance of a 1, by bit: ${values.map((p) => formatNumber(p, 2)).join(" ")}`;
    const means = values.slice(0, values.length / 2);
    const variances = values.slice(values.length / 2);
    const lines = means.map((mean, i) => {
      const prefix = this.weightNames.length ? `${this.weightNames[i]}: ` : "";
      return `${prefix}${formatNumber(mean)} ± ${formatNumber(Math.sqrt(variances[i]))}`;
    });
    return lines.join("\n");
  }

  /** Return the prior and the posterior of the learner in this cell, each as text. */
  beliefsOf(cell) {
    const topGrammars = this.arrays.topGrammars && this.row("topGrammars", cell);
    let prior = this.types[this.arrays.type[cell]].prior;
    if (this.arrays.prior) prior = this.row("prior", cell);
    else if (topGrammars) prior = topGrammars.map((grammar) => prior[grammar]);
    const decode = (code) =>
      code === ZERO_PROBABILITY_CODE ? 0 : 2 ** (-code / this.stepsPerHalving);
    const stored = this.row("posterior", cell);
    return {
      prior: prior.some(Number.isNaN) ? "not recorded" : this.beliefText(prior, topGrammars),
      posterior: this.beliefText(this.grammars.length ? stored.map(decode) : stored, topGrammars),
    };
  }

  /** Create a list of a learner's teachers, in which a click on one calls `goTo(frame, seat)`. */
  teacherList(cell, goTo) {
    const listItems = this.teachers(cell).map(({ entry, seat, born, frame, items }) => {
      const who = `${this.seats > 1 ? `seat ${this.labels[seat]}, ` : ""}generation ${born}`;
      const link = frame < 0 ? who : button(who, () => goTo(frame, seat), { class: "link" });
      const heard = `${formatNumber(items, 9)} item${items > 1 ? "s" : ""}`;
      return html("li", {}, link, `: ${this.grammarText("teacherGrammar", entry)}, ${heard}`);
    });
    if (listItems.length) return html("ul", {}, listItems);
    return this.born(cell) ? "not recorded" : "none: a founder";
  }

  /** Return all that is known of one learner, as pairs of a heading and its contents. */
  describe(frame, seat, goTo) {
    const cell = frame * this.seats + seat;
    const born = this.born(cell);
    const grammar = this.grammarText("grammar", cell);
    const rows = [];
    if (this.seats > 1) rows.push(["seat", this.labels[seat]]);
    for (const [name, values] of Object.entries(this.attributes)) {
      if (values[seat]) rows.push([name, values[seat]]);
    }
    rows.push(["generation", String(this.frames[frame])]);
    if (born !== this.frames[frame]) rows.push(["here since", `generation ${born}`]);
    rows.push(["type", this.types[this.arrays.type[cell]].name], ["grammar", grammar]);
    if (this.meanings.length) {
      // Such a grammar's name ends with its signals, joined by hyphens.
      const signals = grammar.split(" ").pop().split("-");
      rows.push([
        "signals",
        signals.map((signal, i) => `${this.meanings[i]} → ${signal}`).join("\n"),
      ]);
    }
    for (const trait of this.traits) rows.push([trait.label, this.traitText(trait, cell)]);
    if (this.arrays.rate && this.heldGrammars.length)
      rows.push(["rate", formatNumber(this.arrays.rate[cell])]);
    if (this.belief !== "certain") {
      const { prior, posterior } = this.beliefsOf(cell);
      rows.push(["prior", prior], ["posterior", posterior]);
    }
    rows.push(["teachers", this.teacherList(cell, goTo)]);
    return rows;
  }
}
