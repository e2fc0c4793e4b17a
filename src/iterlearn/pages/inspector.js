// Reads the recorded replicate that learners.py packs, and describes any one of its learners.
//
// A frame is one of the generations that the page holds, which in a long run are not all of them.
// A cell is one seat in one frame, and its index is `frame * seats + seat`.

const TEACHERS_IN_VIEW = 8; // any others are listed on request
const INFLUENCE_MEANING =
  "If a variant with no advantage starts in this seat, this is the share of all speakers that it can expect to have in the long run.";

/** Decode a compressed array from base64 into a typed array, such as a Uint8Array. */
async function unpackArray({ type, bytes }) {
  const text = atob(bytes);
  const compressed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) compressed[i] = text.charCodeAt(i);
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const TypedArray = window[`${type[0].toUpperCase()}${type.slice(1)}Array`];
  return new TypedArray(await new Response(stream).arrayBuffer());
}

/** Return the index of a value's colour among a colouring's `colours`. */
function colourIndexOf({ span, codes, colours }, value) {
  const other = colours.length - 1;
  if (span) {
    const fraction = clamp((value - span[0]) / (span[1] - span[0]), 0, 1);
    return Number.isNaN(fraction) ? other : Math.round(fraction * (other - 1));
  }
  const code = codes ? codes[value] : value;
  return code >= 0 && code < other ? code : other;
}

/** Create the contents of a colouring's legend, from the `legendEntries` of a `Replicate`. */
function legendKeys({ span, colours }, entries) {
  if (!span) return entries.map(({ text, colour }) => html("span", {}, colourDot(colour), text));
  const style = `background: linear-gradient(to right, ${colours.slice(0, -1)})`;
  return [html("span", {}, entries[0].text, html("i", { class: "ramp", style }), entries[1].text)];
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
    this.influenceVaries = arrays.influence.some(
      (value) => Math.abs(value * this.seats - 1) > 1e-3,
    );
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
      this.row("ties", ties.first + i, 6).map((value) => value / this.positionScale),
    );
    return { ...ties, rows };
  }

  /** Return the cell of every seat in a frame. */
  cellsOf(frame) {
    return this.labels.map((_, seat) => frame * this.seats + seat);
  }

  /** Return the generation in which the learner in this cell was born. */
  born(cell) {
    return this.frames[Math.floor(cell / this.seats)] - this.arrays.age[cell];
  }

  /** List the teachers of the learner in this cell, starting with the one that it heard most. */
  teachers(cell) {
    const [first, end] = this.teacherOffsets.subarray(cell, cell + 2);
    return Array.from({ length: end - first }, (_, i) =>
      this.teacherAt(first + i, this.born(cell)),
    );
  }

  /**
   * Return the teacher at an `entry` of the arrays about teachers, given its learner's birth.
   * The teacher's `frame` is one in which it holds its seat, or −1 if the page has no such frame.
   */
  teacherAt(entry, learnerBorn) {
    const { arrays } = this;
    const frameStep = this.frames[1] ?? 1;
    const seat = arrays.teacherSeat[entry];
    const born = learnerBorn - arrays.teacherBornAgo[entry];
    const heard = learnerBorn - arrays.teacherHeardAgo[entry];
    const nearFrames = [Math.floor(heard / frameStep), Math.ceil(heard / frameStep)];
    const frame = nearFrames.find((near) => this.born(near * this.seats + seat) === born) ?? -1;
    return { entry, seat, born, frame, items: arrays.items[entry] };
  }

  /** Return the value that a colouring reads for the learner in a cell. */
  colouredValue({ array }, cell) {
    if (array === "grammar") return this.arrays.grammar[cell * this.numbersPerGrammar];
    return this.cellValue(array, cell);
  }

  /** Return a cell's number in an array that has one for each cell, or else for each seat. */
  cellValue(arrayName, cell) {
    const array = this.arrays[arrayName];
    return array[cell % array.length];
  }

  /** Return the index among a colouring's `colours` of the learner in a cell. */
  colourIndex(colouring, cell) {
    return colourIndexOf(colouring, this.colouredValue(colouring, cell));
  }

  /** Return the colour of the grammar that a teacher taught, in a colouring of grammars. */
  teacherColour(colouring, { entry }) {
    const value = this.arrays.teacherGrammar[entry * this.numbersPerGrammar];
    return colouring.colours[colourIndexOf(colouring, value)];
  }

  /** Count the learners in these cells that have each of a colouring's `colours`. */
  colourCounts(colouring, cells) {
    const counts = colouring.colours.map(() => 0);
    for (const cell of cells) counts[this.colourIndex(colouring, cell)] += 1;
    return counts;
  }

  /** Return the name, colour and count of each category, with "other" if any of `cells` is that. */
  categories(colouring, cells) {
    const counts = this.colourCounts(colouring, cells);
    const names = counts.at(-1) ? [...colouring.names, "other"] : colouring.names;
    return names.map((name, i) => ({ name, colour: colouring.colours[i], count: counts[i] }));
  }

  /** Return the text and colour of each entry: the categories, or the two ends of a scale. */
  legendEntries(colouring, cells) {
    const { span, colours } = colouring;
    if (!span)
      return this.categories(colouring, cells).map(({ name, colour, count }) => ({
        text: `${name}: ${count}`,
        colour,
      }));
    return [
      { text: formatNumber(span[0], 3), colour: colours[0] },
      { text: formatNumber(span[1], 3), colour: colours.at(-2) },
    ];
  }

  /** Return the name or the numbers of a grammar in the array "grammar" or "teacherGrammar". */
  grammarText(arrayName, index, format = formatNumber) {
    const values = this.row(arrayName, index, this.numbersPerGrammar);
    if (this.heldGrammars.length) return this.heldGrammars[values[0]];
    if (this.vectorNames.length) return this.vectorNames[values[1]];
    return values.map((value) => format(value)).join(", ");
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
      const lines = values.map(
        (p, i) => `${this.grammars[topGrammars?.[i] ?? i]}: ${formatNumber(p, 3)}`,
      );
      if (topGrammars) lines.push(`and ${this.grammars.length - lines.length} other grammars`);
      return lines.join("\n");
    }
    if (this.grammars.length)
      return `chance of a 1, by bit: ${values.map((p) => formatNumber(p, 3)).join(" ")}`;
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
    // The codes are those of `_three_digit_codes` in learners.py.
    const decode = (code) => (code % 1000) / 10 ** (Math.floor(code / 1000) + 2);
    const stored = this.row("posterior", cell);
    return {
      prior: prior.some(Number.isNaN) ? "not recorded" : this.beliefText(prior, topGrammars),
      posterior: this.beliefText(this.grammars.length ? stored.map(decode) : stored, topGrammars),
    };
  }

  /**
   * Name a learner. If a frame holds it, the name is a button that calls `goTo(frame, seat)`. The
   * button names the generation that it leads to, which may be later than the learner's birth.
   */
  linkTo({ seat, born, frame }, goTo) {
    const where = this.seats > 1 ? `seat ${this.labels[seat]}, ` : "";
    if (frame < 0) return `${where}generation ${born}`;
    const generation = this.frames[frame];
    const since = generation === born ? "" : ` (here since ${born})`;
    const text = `${where}generation ${generation}${since}`;
    return button(text, () => goTo(frame, seat), { class: "link" });
  }

  /** Create the text about a seat's influence: its value and what that means, or why it has none. */
  influenceText(seat) {
    if (this.whyNoInfluence) return html("span", { class: "quiet" }, this.whyNoInfluence);
    const influence = this.arrays.influence[seat];
    const value = `${formatNumber(influence, 3)} (${formatNumber(influence * this.seats, 2)} × the average)\n`;
    return [value, html("span", { class: "quiet" }, INFLUENCE_MEANING)];
  }

  /** Create a list of a learner's teachers, in which a click on one calls `goTo(frame, seat)`. */
  teacherList(cell, goTo) {
    const listItems = this.teachers(cell).map((teacher) => {
      const { entry, items } = teacher;
      const link = this.linkTo(teacher, goTo);
      const heard = `${formatNumber(items, 9)} item${items > 1 ? "s" : ""}`;
      return html("li", {}, link, `: ${this.grammarText("teacherGrammar", entry)}, ${heard}`);
    });
    if (!listItems.length) return this.born(cell) ? "not recorded" : "none: a founder";
    const others = listItems.splice(TEACHERS_IN_VIEW);
    const summary = html("summary", {}, `and ${counted(others.length, "more teacher")}`);
    return [
      html("ul", {}, listItems),
      others.length > 0 && html("details", {}, summary, html("ul", {}, others)),
    ];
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
    if (this.seats > 1) rows.push(["influence", this.influenceText(seat)]);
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
    // Where nobody ever has a lesson, a prior plays no part.
    if (this.hasNewcomers && this.belief !== "certain") {
      const { prior, posterior } = this.beliefsOf(cell);
      rows.push(["prior", prior]);
      if (born) rows.push(["posterior", posterior]); // A founder had no lesson.
    }
    rows.push(["teachers", this.teacherList(cell, goTo)]);
    return rows;
  }
}
