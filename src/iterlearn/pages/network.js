// The seats in one generation or, where there is only one, its holders over the generations.
const LINEAGE = 40;  // generations in view

class Stage {
  constructor(parent, title, replicate) {
    const single = replicate.seats === 1, {frames, colourings, labels} = replicate;
    Object.assign(this, {title, replicate, single, frame: 0, seat: single ? 0 : null, hovered: null, timer: null, colouring: colourings[0]});
    this.placeOf = new Map(replicate.shown.map((seat, place) => [seat, place]));
    this.play = button("Play", () => this.timer ? this.pause() : this.start(), {style: "width: 5em"});
    this.slider = slider(frames, 0, (frame) => this.go(frame, this.seat));
    const find = tag("input", {type: "search", list: "seats", size: 12, "aria-label": "find a seat", oninput: () => this.find(find.value)});
    this.canvas = tag("canvas", {tabindex: 0, role: "img",
      "aria-label": single ? "The chain. The arrow keys go from learner to learner." : "The network. The arrow keys go from seat to seat.",
      onpointermove: (event) => this.hover(this.under(event)), onpointerleave: () => this.hover(null),
      onclick: (event) => this.choose(this.under(event)), onkeydown: (event) => this.press(event)});
    [this.keys, this.caption] = [tag("div", {class: "keys", id: "counts"}), tag("p", {class: "quiet", id: "caption"})];
    [this.hint, this.table] = [tag("p", {class: "quiet", role: "status"}), tag("table", {id: "inspector", tabindex: -1})];
    this.box = tag("div", {class: "stage"}, this.keys, this.canvas, this.caption);
    parent.append(
      tag("div", {class: "controls"}, this.play, this.slider),
      tag("div", {class: "controls"},
        chooser("colour", colourings.map((each) => each.title), (index) => this.draw(this.colouring = colourings[index])),
        !single && tag("label", {}, "find a seat", find, tag("datalist", {id: "seats"}, labels.slice(0, 500).map((value) => tag("option", {value}))))),
      tag("div", {class: "beside"}, this.box, tag("div", {class: "inspector"}, this.hint, this.table)),
      tag("div", {class: "controls"}, button("Save the numbers", () => save("learners.csv", csv(this.rows()))),
        button("Save the figure", () => save("learners.png", this.figure().toDataURL()))));
    onResize(this.box, () => this.draw());
    this.draw();
  }

  start() {
    const last = this.replicate.frames.length - 1;
    const step = () => {
      this.draw(this.slider.show(this.frame = this.frame < last ? this.frame + 1 : 0));
      if (this.frame === last) this.pause();
    };
    [this.timer, this.play.textContent] = [setInterval(step, 250), "Pause"];
  }

  pause() {
    clearInterval(this.timer);
    [this.timer, this.play.textContent] = [null, "Play"];
  }

  go(frame, seat) {
    this.pause();
    Object.assign(this, {frame: this.slider.show(frame), seat, hovered: null});
    this.draw();
  }

  find(text) {
    const {labels} = this.replicate, wanted = text.trim().toLowerCase();
    const tests = [(x) => x === text, (x) => x.toLowerCase() === wanted, (x) => x.toLowerCase().includes(wanted)];
    const seat = wanted ? tests.map((test) => labels.findIndex(test)).find((each) => each >= 0) ?? null : null;
    this.go(this.frame, seat);
    if (wanted && seat === null) this.hint.textContent = `No seat is named “${text}”.`;
  }

  under(event) {
    let [nearest, least] = [null, Math.max(this.radius, 14)];
    for (const node of this.nodes) {
      const distance = Math.hypot(node.x - event.offsetX, node.y - event.offsetY);
      if (distance < least) [nearest, least] = [node, distance];
    }
    return nearest;
  }

  hover(node) {
    if (this.seat === null && (node?.seat ?? null) !== this.hovered) this.draw(this.hovered = node?.seat ?? null);
  }

  choose(node) {
    if (node || !this.single) this.go(node?.frame ?? this.frame, node?.seat ?? null);
  }

  press(event) {
    const step = {ArrowRight: 1, ArrowLeft: -1}[event.key], {seats, frames} = this.replicate;
    if (event.key === "Escape") this.choose(null);
    if (!step) return;
    event.preventDefault();
    if (this.single) this.go(Math.min(Math.max(this.frame + step, 0), frames.length - 1), 0);
    else this.go(this.frame, this.seat === null ? 0 : (this.seat + step + seats) % seats);
  }

  shade(frame, seat) {
    return this.replicate.shade(this.colouring, frame * this.replicate.seats + seat, seat);
  }

  // The legend: each colour's name, with how many seats have it now or, in a chain, ever.
  counts() {
    const {replicate, colouring} = this, counts = replicate.palette.map(() => 0);
    if (colouring.span) return [];
    if (this.single) replicate.frames.forEach((_, frame) => counts[this.shade(frame, 0)]++);
    else replicate.labels.forEach((_, seat) => counts[this.shade(this.frame, seat)]++);
    const named = colouring.names.map((name, shade) => [`${name}: ${counts[shade]}`, replicate.palette[shade]]);
    return counts.at(-1) ? [...named, [`other: ${counts.at(-1)}`, replicate.palette.at(-1)]] : named;
  }

  draw() {
    const {replicate, canvas} = this, {span} = this.colouring, width = Math.min(this.box.clientWidth || 360, this.single ? 900 : 600);
    const height = this.single ? 260 : width, ratio = window.devicePixelRatio, seat = this.seat ?? this.hovered;
    Object.assign(canvas, {width: width * ratio, height: height * ratio});
    canvas.setAttribute("style", `width: ${width}px; height: ${height}px`);
    const pen = canvas.getContext("2d");
    pen.scale(ratio, ratio);
    pen.font = "11px sans-serif";
    this.caption.textContent = this.single ? this.drawLineage(pen, width, height) : this.drawNetwork(pen, width, seat);
    const scale = span && tag("span", {}, short(span[0], 3), tag("i", {class: "ramp", style: `background: linear-gradient(to right, ${replicate.ramp})`}), short(span[1], 3));
    this.keys.replaceChildren(...(span ? [scale] : this.counts().map(([text, colour]) => tag("span", {}, dot(colour), text))));
    this.hint.textContent = seat === null ? "Point at a learner, click it or find it by name. The arrow keys go from seat to seat."
      : this.placeOf.has(seat) ? "" : "This seat is not among those drawn.";
    const lead = (frame, teacher) => { this.go(frame, teacher); this.table.focus(); };
    const rows = seat === null ? [] : replicate.describe(this.frame, seat, lead);
    this.table.replaceChildren(...rows.map(([name, value]) => tag("tr", {}, tag("th", {}, name), tag("td", {}, value))));
  }

  drawNetwork(pen, size, seat) {
    const {replicate, frame} = this, ties = replicate.ties[replicate.networks[frame]];
    const at = (x, y) => ({x: (0.05 + 0.9 * x) * size, y: (0.95 - 0.9 * y) * size});
    this.radius = Math.max(replicate.radius * 0.9 * size, 1);
    this.nodes = replicate.shown.map((each, place) => ({...at(...replicate.xy[place]), frame, seat: each}));
    for (const [x0, y0, x1, y1, strength, oneWay] of ties.rows) {
      this.arrow(pen, at(x0, y0), at(x1, y1), "#bbb", 0.5 + strength * (ties.thick ? 3 : 0.7), oneWay);
    }
    this.dots(pen);
    const node = (each) => this.nodes[this.placeOf.get(each)], isNew = (each) => !replicate.arrays.age[frame * replicate.seats + each];
    for (const pupil of seat === null ? replicate.pupils.filter(isNew) : [seat]) {
      for (const teacher of replicate.teachers(frame * replicate.seats + pupil).slice(0, seat === null ? 1 : undefined)) {
        this.lesson(pen, node(teacher.seat), node(pupil), teacher);
      }
    }
    if (this.nodes.length <= 60) this.nodes.forEach((each) => this.label(pen, each));
    if (node(seat)) this.ring(pen, node(seat));
    return `${ties.caption} ${seat === null ? replicate.note : "Dark arrows run from its teachers."}`;
  }

  drawLineage(pen, width, height) {
    const {replicate, colouring} = this, {frames} = replicate, count = Math.min(LINEAGE, Math.floor(width / 18), frames.length);
    const first = Math.min(Math.floor(this.frame / (count - 1 || 1)) * (count - 1), frames.length - count), left = 84;
    const view = Array.from({length: count}, (_, i) => first + i);
    const names = colouring.span ? null : this.counts().map(([text]) => text.replace(/: \d+$/, ""));
    const level = (frame) => names ? -Math.min(this.shade(frame, 0), names.length - 1) : replicate.row(colouring.array, frame)[0];
    const [low, high] = names ? [1 - names.length, 0] : [Math.min(...view.map(level)), Math.max(...view.map(level))];
    const Y = (value) => 20 + (high > low ? (high - value) / (high - low) : 0.5) * (height - 76);
    this.radius = Math.min((width - left) / count / 3.2, 9);
    this.nodes = view.map((frame, i) => ({x: left + (i + 0.5) * (width - left) / count, y: Y(level(frame)), frame, seat: 0}));
    pen.textAlign = "right";
    for (const [text, value] of names?.map((name, i) => [name, -i]) ?? [[short(low), low], [short(high), high]]) pen.fillText(text, left - 4, Y(value) + 4, left - 6);
    pen.textAlign = "center";
    this.nodes.filter((_, i) => i % 5 === 0).forEach((each) => pen.fillText(frames[each.frame], each.x, height - 24));
    pen.fillText("generation", (left + width) / 2, height - 6);
    for (const pupil of this.nodes) {
      const chosen = pupil.frame === this.frame;
      for (const teacher of replicate.arrays.age[pupil.frame] ? [] : replicate.teachers(pupil.frame).slice(0, chosen ? undefined : 1)) {
        const from = this.nodes[teacher.frame - first];
        if (from) this.arrow(pen, from, pupil, chosen ? "#222" : "#999", chosen ? 1.6 : 1, true);
      }
    }
    this.dots(pen);
    this.ring(pen, this.nodes[this.frame - first]);
    return `Each dot is a learner, and arrows run from its teacher. Click one, or use the slider. ${frames[1] > 1 ? replicate.note : ""}`;
  }

  dots(pen) {
    for (const [shade, nodes] of Map.groupBy(this.nodes, (node) => this.shade(node.frame, node.seat))) {
      pen.fillStyle = this.replicate.colour(this.colouring, shade);
      for (const node of nodes) this.disc(pen, node, this.radius).fill();
    }
  }

  disc(pen, {x, y}, radius) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    return pen;
  }

  ring(pen, node) {
    Object.assign(pen, {strokeStyle: "black", lineWidth: 2});
    this.disc(pen, node, this.radius + 3).stroke();
  }

  label(pen, {x, y, seat}) {
    const text = this.replicate.labels[seat], name = text.length > 14 ? `${text.slice(0, 13)}…` : text;
    Object.assign(pen, {textAlign: "center", fillStyle: "#222", strokeStyle: "white", lineWidth: 3});
    const down = pen.measureText(name).width < 1.8 * this.radius ? 4 : this.radius + 11;
    pen.strokeText(name, x, y + down);
    pen.fillText(name, x, y + down);
  }

  // The teacher's seat has another holder by now, so a small dot shows the teacher as it was.
  lesson(pen, from, to, teacher) {
    const tail = from && to && this.arrow(pen, from, to, "#333", 1.1, true);
    if (!tail || this.colouring.array !== "grammar") return;
    pen.fillStyle = this.replicate.colour(this.colouring, this.replicate.shade(this.colouring, teacher.lesson, teacher.seat, true));
    this.disc(pen, tail, Math.max(this.radius * 0.35, 2.5)).fill();
    pen.stroke();
  }

  // From the edge of one dot to that of the other. Returns where it starts.
  arrow(pen, from, to, colour, width, headed) {
    const length = Math.hypot(to.x - from.x, to.y - from.y), r = this.radius;
    if (length <= 2 * r) return null;
    const dx = (to.x - from.x) / length, dy = (to.y - from.y) / length, x = to.x - r * dx, y = to.y - r * dy;
    const tail = {x: from.x + r * dx, y: from.y + r * dy};
    Object.assign(pen, {strokeStyle: colour, fillStyle: colour, lineWidth: width});
    pen.beginPath();
    pen.moveTo(tail.x, tail.y);
    pen.lineTo(x, y);
    pen.stroke();
    if (headed) pen.fill(new Path2D(`M${x} ${y}l${-7 * dx - 3 * dy} ${-7 * dy + 3 * dx}l${6 * dy} ${-6 * dx}z`));
    return tail;
  }

  // This generation's learners or, in a chain, all of them.
  rows() {
    const {replicate} = this, {seats, frames, arrays} = replicate;
    const cells = this.single ? frames.map((_, frame) => frame) : replicate.labels.map((_, seat) => this.frame * seats + seat);
    const grammar = (cell) => replicate.held.length || replicate.width > 1 ? replicate.grammarText("grammar", cell) : arrays.grammar[cell];
    return [["generation", "seat", "born", "type", "grammar"], ...cells.map((cell) =>
      [frames[Math.floor(cell / seats)], replicate.labels[cell % seats], replicate.born(cell), replicate.types[arrays.type[cell]].name, grammar(cell)])];
  }

  // The canvas with its title and legend.
  figure() {
    const {canvas, replicate, colouring} = this, width = canvas.clientWidth, {span} = colouring;
    const when = this.single ? "" : `, generation ${replicate.frames[this.frame]}`, title = wrapped(this.title + when, width / 8);
    const entries = span ? [[short(span[0], 3), replicate.ramp[0]], [short(span[1], 3), replicate.ramp.at(-1)]] : this.counts();
    const top = 10 + 20 * title.length, below = top + canvas.clientHeight + 16, height = below + 18 * entries.length + 10;
    const whole = tag("canvas", {width: 2 * width, height: 2 * height}), pen = whole.getContext("2d");
    pen.scale(2, 2);
    Object.assign(pen, {fillStyle: "white", font: "15px sans-serif"}).fillRect(0, 0, width, height);
    pen.drawImage(canvas, 0, top, width, canvas.clientHeight);
    pen.fillStyle = "#222";
    title.forEach((line, i) => pen.fillText(line, 8, 22 + 20 * i));
    Object.assign(pen, {font: "12px sans-serif"}).fillText(colouring.title, 8, below);
    entries.forEach(([text, colour], i) => {
      Object.assign(pen, {fillStyle: "#222"}).fillText(text, 26, below + 18 * (i + 1));
      this.disc(Object.assign(pen, {fillStyle: colour}), {x: 14, y: below + 18 * (i + 1) - 4}, 6).fill();
    });
    return whole;
  }
}
