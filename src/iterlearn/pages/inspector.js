// A recorded replicate, and all that is known of one of its learners. A `cell` is a frame's seat.
async function unpacked({type, bytes}) {
  const text = atob(bytes), raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const stream = new Blob([raw]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new window[`${type[0].toUpperCase()}${type.slice(1)}Array`](await new Response(stream).arrayBuffer());
}

class Replicate {
  static async of(data) {
    const entries = Object.entries(data.arrays).map(async ([name, packed]) => [name, await unpacked(packed)]);
    return new Replicate(data, Object.fromEntries(await Promise.all(entries)));
  }

  constructor(data, arrays) {
    Object.assign(this, data, {arrays, seats: data.labels.length});
    this.cells = this.seats * this.frames.length;
    this.starts = new Uint32Array(this.cells + 1);
    arrays.teachers.forEach((count, cell) => { this.starts[cell + 1] = this.starts[cell] + count; });
    this.width = arrays.grammar.length / this.cells;
  }

  row(name, index, width = this.arrays[name].length / this.cells) {
    return Array.from(this.arrays[name].subarray(index * width, (index + 1) * width));
  }

  born(cell) {
    return this.frames[Math.floor(cell / this.seats)] - this.arrays.age[cell];
  }

  // `frame` is one in which that teacher holds its seat, or −1 if the slider steps over them all.
  teachers(cell) {
    const {arrays} = this, own = this.born(cell), found = [];
    for (let lesson = this.starts[cell]; lesson < this.starts[cell + 1]; lesson++) {
      const seat = arrays.teacher[lesson], born = own - arrays.teacherBorn[lesson], heard = own - arrays.teacherHeard[lesson];
      const step = this.frames[1] ?? 1, near = [Math.floor(heard / step), Math.ceil(heard / step)];
      const frame = near.find((each) => this.born(each * this.seats + seat) === born) ?? -1;
      found.push({lesson, seat, born, frame, items: arrays.items[lesson]});
    }
    return found;
  }

  // A place in the palette or on the ramp. A lesson's `index` stands for its teacher.
  shade(colouring, index, seat, ofTeacher = false) {
    const {array, attribute, span, names, codes} = colouring;
    const value = attribute !== undefined ? this.attributes[attribute][seat]
      : this.arrays[ofTeacher ? "teacherGrammar" : array][array === "grammar" ? index * this.width : index];
    if (span) return Math.round(Math.min(Math.max((value - span[0]) / (span[1] - span[0]), 0), 1) * (this.ramp.length - 1));
    const code = attribute !== undefined ? names.indexOf(value) : codes ? codes[value] : value;
    return code >= 0 && code < names.length ? code : this.palette.length - 1;
  }

  colour(colouring, shade) {
    return (colouring.span ? this.ramp : this.palette)[shade];
  }

  grammarText(name, index) {
    const values = this.row(name, index, this.width);
    return this.held.length ? this.held[values[0]] : values.map((x) => short(x)).join(", ");
  }

  beliefText(values, which) {
    if (this.belief === "listed") return values.map((p, i) => `${this.grammars[which?.[i] ?? i]}: ${short(p, 3)}`).join("\n");
    if (this.grammars.length) return `chance of a 1, by bit: ${values.map((p) => short(p, 2)).join(" ")}`;
    const half = values.length / 2, name = (i) => this.parts.length ? `${this.parts[i]}: ` : "";
    return values.slice(0, half).map((mean, i) => `${name(i)}${short(mean)} ± ${short(Math.sqrt(values[half + i]))}`).join("\n");
  }

  // Rows of a name and a value. `go(frame, seat)` leads to a teacher.
  describe(frame, seat, go) {
    const cell = frame * this.seats + seat, type = this.types[this.arrays.type[cell]], born = this.born(cell);
    const which = this.arrays.which && this.row("which", cell), grammar = this.grammarText("grammar", cell);
    const chance = (steps) => steps === 65535 ? 0 : 2 ** (-steps / this.octave), posterior = this.row("posterior", cell);
    const prior = this.arrays.prior ? this.row("prior", cell) : which ? which.map((g) => type.prior[g]) : type.prior;
    const teachers = this.teachers(cell).map((each) => {
      const who = `${this.seats > 1 ? `seat ${this.labels[each.seat]}, ` : ""}generation ${each.born}`;
      const name = each.frame < 0 ? who : button(who, () => go(each.frame, each.seat), {class: "link"});
      return tag("li", {}, name, `: ${this.grammarText("teacherGrammar", each.lesson)}, ${short(each.items, 9)} item${each.items > 1 ? "s" : ""}`);
    });
    return [
      this.seats > 1 && ["seat", this.labels[seat]],
      ...Object.entries(this.attributes).map(([name, values]) => values[seat] && [name, values[seat]]),
      ["generation", String(this.frames[frame])],
      born !== this.frames[frame] && ["here since", `generation ${born}`],
      ["type", type.name],
      ["grammar", grammar],
      this.meanings.length && ["signals", grammar.split(" ").pop().split("-").map((x, i) => `${this.meanings[i]} → ${x}`).join("\n")],
      this.arrays.rate && this.held.length && ["rate", short(this.arrays.rate[cell])],
      ["prior", prior.some(Number.isNaN) ? "not recorded" : this.beliefText(prior, which)],
      ["posterior", this.beliefText(this.grammars.length ? posterior.map(chance) : posterior, which)],
      ["teachers", teachers.length ? tag("ul", {}, teachers) : born ? "not recorded" : "none: a founder"],
    ].filter(Boolean);
  }
}
