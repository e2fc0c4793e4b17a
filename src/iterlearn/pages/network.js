// Draws the learners of a recorded replicate on a canvas. Frames and cells are as in inspector.js.
// A node is a dot on the canvas: its `x` and `y` in pixels, and its `frame` and `seat`.

const CHAIN_FRAMES_IN_VIEW = 40;

/** Begin a circular path, which the caller then fills or strokes. */
function traceCircle(context, { x, y }, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/**
 * A picture of the network in one generation, with controls and a table about the chosen learner.
 * A chain has only one seat, so its picture shows that seat's learners over the generations.
 */
class PopulationView {
  constructor(parent, title, replicate) {
    this.title = title;
    this.replicate = replicate;
    this.isChain = replicate.seats === 1;
    this.frame = 0;
    this.chosenSeat = this.isChain ? 0 : null;
    this.hoveredSeat = null;
    this.timer = null;
    this.colouring = replicate.colourings[0];
    this.nodeIndexOfSeat = new Map(replicate.shown.map((seat, index) => [seat, index]));

    this.playButton = button("Play", () => (this.timer ? this.pause() : this.play()), {
      style: "width: 5em",
    });
    this.slider = generationSlider(replicate.frames, 0, (frame) =>
      this.goTo(frame, this.chosenSeat),
    );
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "img",
      "aria-label": this.isChain
        ? "The chain. The arrow keys go from learner to learner."
        : "The network. The arrow keys go from seat to seat.",
      onpointermove: (event) => this.hover(this.nodeUnder(event)),
      onpointerleave: () => this.hover(null),
      onclick: (event) => this.choose(this.nodeUnder(event)),
      onkeydown: (event) => this.onKey(event),
    });
    this.legend = html("div", { class: "keys", id: "counts" });
    this.caption = html("p", { class: "quiet", id: "caption" });
    this.hint = html("p", { class: "quiet", role: "status" });
    this.table = html("table", { id: "inspector", tabindex: -1 });
    this.box = html("div", { class: "population-view" }, this.legend, this.canvas, this.caption);
    parent.append(
      html("div", { class: "controls" }, this.playButton, this.slider),
      html("div", { class: "controls" }, this.colouringList(), !this.isChain && this.searchBox()),
      html(
        "div",
        { class: "beside" },
        this.box,
        html("div", { class: "inspector" }, this.hint, this.table),
      ),
      html(
        "div",
        { class: "controls" },
        button("Save the numbers", () => download("learners.csv", toCsv(this.csvRows()))),
        button("Save the figure", () => download("learners.png", this.figure().toDataURL())),
      ),
    );
    onResize(this.box, () => this.draw());
    this.draw();
  }

  /** Create the drop-down list with which the user chooses what the colours show. */
  colouringList() {
    const { colourings } = this.replicate;
    const titles = colourings.map((colouring) => colouring.title);
    return dropdown("colour", titles, (index) => {
      this.colouring = colourings[index];
      this.draw();
    });
  }

  /** Create the box in which the user types the name of a seat. */
  searchBox() {
    const input = html("input", {
      type: "search",
      list: "seats",
      size: 12,
      "aria-label": "find a seat",
      oninput: () => this.findSeat(input.value),
    });
    const suggestions = this.replicate.labels
      .slice(0, 500)
      .map((value) => html("option", { value }));
    return html("label", {}, "find a seat", input, html("datalist", { id: "seats" }, suggestions));
  }

  /** Step through the frames until the last. From the last, start again at the first. */
  play() {
    const last = this.replicate.frames.length - 1;
    const advance = () => {
      this.frame = this.frame < last ? this.frame + 1 : 0;
      this.slider.show(this.frame);
      this.draw();
      if (this.frame === last) this.pause();
    };
    this.timer = setInterval(advance, 250);
    this.playButton.textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.textContent = "Play";
  }

  /** Stop playing, and show this frame with this seat chosen, or with none if `seat` is null. */
  goTo(frame, seat) {
    this.pause();
    this.frame = frame;
    this.chosenSeat = seat;
    this.hoveredSeat = null;
    this.slider.show(frame);
    this.draw();
  }

  /** Choose the seat whose name matches `text` exactly, or else in any case, or else in part. */
  findSeat(text) {
    const query = text.trim().toLowerCase();
    const matchers = [
      (label) => label === text,
      (label) => label.toLowerCase() === query,
      (label) => label.toLowerCase().includes(query),
    ];
    const matches = query
      ? matchers.map((matcher) => this.replicate.labels.findIndex(matcher))
      : [];
    const seat = matches.find((index) => index >= 0) ?? null;
    this.goTo(this.frame, seat);
    if (query && seat === null) this.hint.textContent = `No seat is named “${text}”.`;
  }

  /** Return the node that is nearest to the pointer, or null if none is close to it. */
  nodeUnder(event) {
    let nearest = null;
    let shortest = Math.max(this.radius, 14);
    for (const node of this.nodes) {
      const distance = Math.hypot(node.x - event.offsetX, node.y - event.offsetY);
      if (distance < shortest) [nearest, shortest] = [node, distance];
    }
    return nearest;
  }

  /** Describe the learner under the pointer, unless the user has chosen one. */
  hover(node) {
    const seat = node?.seat ?? null;
    if (this.chosenSeat !== null || seat === this.hoveredSeat) return;
    this.hoveredSeat = seat;
    this.draw();
  }

  /** Choose the learner at a node. Null clears the choice, except that a chain always has one. */
  choose(node) {
    if (node) this.goTo(node.frame, node.seat);
    else if (!this.isChain) this.goTo(this.frame, null);
  }

  /** Move to a neighbouring learner with the arrow keys, and clear the choice with Escape. */
  onKey(event) {
    if (event.key === "Escape") this.choose(null);
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const { seats, frames } = this.replicate;
    if (this.isChain) this.goTo(clamp(this.frame + step, 0, frames.length - 1), 0);
    else
      this.goTo(
        this.frame,
        this.chosenSeat === null ? 0 : (this.chosenSeat + step + seats) % seats,
      );
  }

  colourIndex(frame, seat) {
    return this.replicate.colourIndex(this.colouring, frame * this.replicate.seats + seat, seat);
  }

  /** Return the cells that are counted and saved: this frame's or, in a chain, all of them. */
  currentCells() {
    const { frames, labels, seats } = this.replicate;
    return this.isChain ? [...frames.keys()] : labels.map((_, seat) => this.frame * seats + seat);
  }

  /** Return the name and colour of each category, with how many of the current cells are in it. */
  categories() {
    const { replicate, colouring } = this;
    const { palette, seats } = replicate;
    const counts = palette.map(() => 0);
    for (const cell of this.currentCells())
      counts[replicate.colourIndex(colouring, cell, cell % seats)] += 1;
    const categories = colouring.names.map((name, i) => ({
      name,
      colour: palette[i],
      count: counts[i],
    }));
    if (counts.at(-1))
      categories.push({ name: "other", colour: palette.at(-1), count: counts.at(-1) });
    return categories;
  }

  /** Return the text and colour of each entry: the categories, or the two ends of a scale. */
  legendEntries() {
    const { span } = this.colouring;
    const { ramp } = this.replicate;
    if (!span)
      return this.categories().map(({ name, colour, count }) => ({
        text: `${name}: ${count}`,
        colour,
      }));
    return [
      { text: formatNumber(span[0], 3), colour: ramp[0] },
      { text: formatNumber(span[1], 3), colour: ramp.at(-1) },
    ];
  }

  draw() {
    const { canvas } = this;
    const width = Math.min(this.box.clientWidth || 360, this.isChain ? 900 : 600);
    const height = this.isChain ? 260 : width;
    const pixelRatio = window.devicePixelRatio;
    canvas.width = width * pixelRatio;
    canvas.height = height * pixelRatio;
    canvas.setAttribute("style", `width: ${width}px; height: ${height}px`);
    const context = canvas.getContext("2d");
    context.scale(pixelRatio, pixelRatio);
    context.font = "11px sans-serif";
    const seat = this.chosenSeat ?? this.hoveredSeat;
    if (this.isChain) this.drawChain(context, width, height);
    else this.drawNetwork(context, width, seat);
    this.drawLegend();
    this.drawTable(seat);
  }

  drawLegend() {
    const entries = this.legendEntries();
    if (this.colouring.span) {
      const ramp = html("i", {
        class: "ramp",
        style: `background: linear-gradient(to right, ${this.replicate.ramp})`,
      });
      this.legend.replaceChildren(html("span", {}, entries[0].text, ramp, entries[1].text));
    } else {
      this.legend.replaceChildren(
        ...entries.map(({ text, colour }) => html("span", {}, colourDot(colour), text)),
      );
    }
  }

  /** Describe the learner in this seat or, if `seat` is null, say how to choose one. */
  drawTable(seat) {
    if (seat === null) {
      this.hint.textContent =
        "Point at a learner, click it or find it by name. The arrow keys go from seat to seat.";
      this.table.replaceChildren();
      return;
    }
    this.hint.textContent = this.nodeIndexOfSeat.has(seat)
      ? ""
      : "This seat is not among those drawn.";
    const goToTeacher = (teacherFrame, teacherSeat) => {
      this.goTo(teacherFrame, teacherSeat);
      this.table.focus();
    };
    const rows = this.replicate.describe(this.frame, seat, goToTeacher);
    this.table.replaceChildren(
      ...rows.map(([heading, contents]) =>
        html("tr", {}, html("th", {}, heading), html("td", {}, contents)),
      ),
    );
  }

  /**
   * Draw the seats and their ties in a square of `size` pixels. Arrows run from all the teachers
   * of `focusSeat` or, if that is null, from the main teacher of each new learner.
   */
  drawNetwork(context, size, focusSeat) {
    const { replicate, frame } = this;
    const ties = replicate.tiesOf(frame);
    const toPixels = (x, y) => ({ x: (0.05 + 0.9 * x) * size, y: (0.95 - 0.9 * y) * size });
    const nodeOf = (seat) => this.nodes[this.nodeIndexOfSeat.get(seat)];
    const cellOf = (seat) => frame * replicate.seats + seat;
    this.radius = Math.max(replicate.radius * 0.9 * size, 1);
    this.nodes = replicate.shown.map((seat, index) => ({
      ...toPixels(...replicate.xy[index]),
      frame,
      seat,
    }));
    for (const [x0, y0, x1, y1, strength, oneWay] of ties.rows) {
      const lineWidth = 0.5 + strength * (ties.thick ? 3 : 0.7);
      this.drawArrow(context, toPixels(x0, y0), toPixels(x1, y1), "#bbb", lineWidth, oneWay);
    }
    this.drawDots(context);
    const isNew = (seat) => replicate.arrays.age[cellOf(seat)] === 0;
    for (const seat of focusSeat === null ? replicate.seatsWithArrows.filter(isNew) : [focusSeat]) {
      const teachers = replicate.teachers(cellOf(seat));
      for (const teacher of focusSeat === null ? teachers.slice(0, 1) : teachers) {
        this.drawLesson(context, nodeOf(teacher.seat), nodeOf(seat), teacher);
      }
    }
    if (this.nodes.length <= 60) {
      for (const node of this.nodes) this.drawSeatName(context, node);
    }
    if (nodeOf(focusSeat)) this.drawRing(context, nodeOf(focusSeat));
    this.caption.textContent = `${ties.caption} ${focusSeat === null ? replicate.note : "Dark arrows run from its teachers."}`;
  }

  /**
   * Return the vertical axis of a chain: its two ends, its labelled ticks, and the function that
   * gives a frame's value on it. Categories run downwards from 0, one to a row.
   */
  chainAxis(framesInView) {
    if (this.colouring.span) {
      const levelOf = (frame) => this.replicate.row(this.colouring.array, frame)[0];
      const levels = framesInView.map(levelOf);
      const [low, high] = [Math.min(...levels), Math.max(...levels)];
      return {
        low,
        high,
        levelOf,
        ticks: [low, high].map((level) => ({ text: formatNumber(level), level })),
      };
    }
    const ticks = this.categories().map(({ name }, i) => ({ text: name, level: -i }));
    const levelOf = (frame) => -Math.min(this.colourIndex(frame, 0), ticks.length - 1);
    return { low: 1 - ticks.length, high: 0, levelOf, ticks };
  }

  /** Draw the stretch of a chain that holds the current frame, with time running to the right. */
  drawChain(context, width, height) {
    const { replicate } = this;
    const { frames } = replicate;
    const count = Math.min(CHAIN_FRAMES_IN_VIEW, Math.floor(width / 18), frames.length);
    // Successive stretches share one learner, so that every arrow is seen in one of them.
    const stretch = Math.floor(this.frame / (count - 1 || 1));
    const firstFrame = Math.min(stretch * (count - 1), frames.length - count);
    const framesInView = Array.from({ length: count }, (_, i) => firstFrame + i);
    const { low, high, levelOf, ticks } = this.chainAxis(framesInView);
    const left = 84;
    const toX = (i) => left + ((i + 0.5) * (width - left)) / count;
    const toY = (level) => 20 + (high > low ? (high - level) / (high - low) : 0.5) * (height - 76);
    this.radius = Math.min((width - left) / count / 3.2, 9);
    this.nodes = framesInView.map((frame, i) => ({
      x: toX(i),
      y: toY(levelOf(frame)),
      frame,
      seat: 0,
    }));

    context.textAlign = "right";
    for (const { text, level } of ticks) context.fillText(text, left - 4, toY(level) + 4, left - 6);
    context.textAlign = "center";
    for (const node of this.nodes.filter((_, i) => i % 5 === 0))
      context.fillText(frames[node.frame], node.x, height - 24);
    context.fillText("generation", (left + width) / 2, height - 6);

    for (const node of this.nodes) {
      if (replicate.arrays.age[node.frame] > 0) continue; // Only new learners get arrows.
      const isChosen = node.frame === this.frame;
      const teachers = replicate.teachers(node.frame);
      for (const teacher of isChosen ? teachers : teachers.slice(0, 1)) {
        const teacherNode = this.nodes[teacher.frame - firstFrame];
        if (teacherNode)
          this.drawArrow(
            context,
            teacherNode,
            node,
            isChosen ? "#222" : "#999",
            isChosen ? 1.6 : 1,
            true,
          );
      }
    }
    this.drawDots(context);
    this.drawRing(context, this.nodes[this.frame - firstFrame]);
    const note = frames[1] > 1 ? replicate.note : "";
    this.caption.textContent = `Each dot is a learner, and arrows run from its teacher. Click one, or use the slider. ${note}`;
  }

  /** Draw every node as a dot, one colour at a time. */
  drawDots(context) {
    const nodesByColour = Map.groupBy(this.nodes, (node) =>
      this.colourIndex(node.frame, node.seat),
    );
    for (const [colourIndex, nodes] of nodesByColour) {
      context.fillStyle = this.replicate.colour(this.colouring, colourIndex);
      for (const node of nodes) {
        traceCircle(context, node, this.radius);
        context.fill();
      }
    }
  }

  /** Draw the black ring that marks the chosen learner. */
  drawRing(context, node) {
    Object.assign(context, { strokeStyle: "black", lineWidth: 2 });
    traceCircle(context, node, this.radius + 3);
    context.stroke();
  }

  /** Write a seat's name inside its dot if it fits there, and otherwise below it. */
  drawSeatName(context, { x, y, seat }) {
    const name = truncate(this.replicate.labels[seat], 14);
    Object.assign(context, {
      textAlign: "center",
      fillStyle: "#222",
      strokeStyle: "white",
      lineWidth: 3,
    });
    const offset = context.measureText(name).width < 1.8 * this.radius ? 4 : this.radius + 11;
    context.strokeText(name, x, y + offset);
    context.fillText(name, x, y + offset);
  }

  /**
   * Draw an arrow from a teacher's node to its learner's, if both are in the picture. The teacher's
   * seat may have a new holder, so a small dot at the tail shows the grammar that was taught.
   */
  drawLesson(context, from, to, teacher) {
    const tail = from && to && this.drawArrow(context, from, to, "#333", 1.1, true);
    if (!tail || this.colouring.array !== "grammar") return;
    const colourIndex = this.replicate.colourIndex(
      this.colouring,
      teacher.entry,
      teacher.seat,
      true,
    );
    context.fillStyle = this.replicate.colour(this.colouring, colourIndex);
    traceCircle(context, tail, Math.max(this.radius * 0.35, 2.5));
    context.fill();
    context.stroke();
  }

  /** Draw a line between the edges of two dots. Return its start, or null if the dots touch. */
  drawArrow(context, from, to, colour, lineWidth, hasHead) {
    const { radius } = this;
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    if (length <= 2 * radius) return null;
    const dx = (to.x - from.x) / length;
    const dy = (to.y - from.y) / length;
    const tail = { x: from.x + radius * dx, y: from.y + radius * dy };
    const tip = { x: to.x - radius * dx, y: to.y - radius * dy };
    Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth });
    context.beginPath();
    context.moveTo(tail.x, tail.y);
    context.lineTo(tip.x, tip.y);
    context.stroke();
    // The head is a triangle that is 7 pixels long and 6 wide.
    if (hasHead)
      context.fill(
        new Path2D(
          `M${tip.x} ${tip.y}l${-7 * dx - 3 * dy} ${-7 * dy + 3 * dx}l${6 * dy} ${-6 * dx}z`,
        ),
      );
    return tail;
  }

  /** Return a header, and a row for each learner of this generation or, in a chain, of them all. */
  csvRows() {
    const { replicate } = this;
    const { seats, frames, labels, types, arrays } = replicate;
    const grammarIsNumber = !replicate.heldGrammars.length && replicate.numbersPerGrammar === 1;
    const traits = replicate.traits.filter(({ length }) => !length).map(({ name }) => name);
    const rows = this.currentCells().map((cell) => [
      frames[Math.floor(cell / seats)],
      labels[cell % seats],
      replicate.born(cell),
      types[arrays.type[cell]].name,
      grammarIsNumber ? arrays.grammar[cell] : replicate.grammarText("grammar", cell),
      ...traits.map((name) => Number(arrays[`trait:${name}`][cell].toPrecision(7))),
    ]);
    return [["generation", "seat", "born", "type", "grammar", ...traits], ...rows];
  }

  /** Create a canvas that holds the picture with its title and legend, to be saved as a file. */
  figure() {
    const width = this.canvas.clientWidth;
    const when = this.isChain ? "" : `, generation ${this.replicate.frames[this.frame]}`;
    const titleLines = wrapText(this.title + when, width / 8);
    const entries = this.legendEntries();
    const pictureTop = 10 + 20 * titleLines.length;
    const legendTop = pictureTop + this.canvas.clientHeight + 16;
    const height = legendTop + 18 * entries.length + 10;
    const figure = html("canvas", { width: 2 * width, height: 2 * height });
    const context = figure.getContext("2d");
    context.scale(2, 2);
    context.fillStyle = "white";
    context.fillRect(0, 0, width, height);
    context.drawImage(this.canvas, 0, pictureTop, width, this.canvas.clientHeight);
    context.fillStyle = "#222";
    context.font = "15px sans-serif";
    for (const [i, line] of titleLines.entries()) context.fillText(line, 8, 22 + 20 * i);
    context.font = "12px sans-serif";
    context.fillText(this.colouring.title, 8, legendTop);
    for (const [i, { text, colour }] of entries.entries()) {
      const y = legendTop + 18 * (i + 1);
      context.fillStyle = "#222";
      context.fillText(text, 26, y);
      context.fillStyle = colour;
      traceCircle(context, { x: 14, y: y - 4 }, 6);
      context.fill();
    }
    return figure;
  }
}
