// Plays a recorded replicate, and keeps its pictures on one generation and one chosen learner.
// Frames and cells are as in inspector.js, and nodes as in network.js.

/** Return text without case or accents. Numbers are bracketed, so that none is part of another. */
function searchKey(text) {
  const plain = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.replace(/\d+/g, "[$&]");
}

/** Return the seats whose `labels` match `text` best: whole, or else at the start, or else in part. */
function matchingSeats(labels, text) {
  const key = searchKey(text);
  // A collator also knows letters such as ø and ł, whose marks are no separate accents.
  const collator = new Intl.Collator("en", { sensitivity: "base" });
  const matchers = [
    (label) => label === text,
    (label) => label.toLowerCase() === text.toLowerCase(),
    (label) => collator.compare(label, text) === 0,
    (label) => searchKey(label).startsWith(key),
    (label) => searchKey(label).includes(key),
  ];
  const matches = matchers.find((matcher) => labels.some(matcher));
  return matches ? [...labels.keys()].filter((seat) => matches(labels[seat])) : [];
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
    this.sizeByInfluence = false;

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
      onpointermove: (event) => this.hover(this.picture.nodeUnder(event)),
      onpointerleave: () => this.hover(null),
      onclick: (event) => this.choose(this.picture.nodeUnder(event)),
      onkeydown: (event) => this.onKey(event),
    });
    this.picture = new SeatPicture(this.canvas, replicate);
    this.legend = html("div", { class: "keys", id: "counts" });
    this.caption = html("p", { class: "quiet", id: "picture-caption" });
    this.hint = html("p", { class: "quiet", role: "status" });
    this.table = html("table", { id: "inspector", tabindex: -1 });
    this.box = html("div", { class: "population-view" }, this.legend, this.canvas, this.caption);
    parent.append(
      html("div", { class: "controls player" }, this.playButton, this.slider),
      html(
        "div",
        { class: "controls" },
        this.colouringList(),
        replicate.influenceVaries && this.sizeList(),
        !this.isChain && this.searchBox(),
      ),
      html(
        "div",
        { class: "beside" },
        this.box,
        html("div", { class: "inspector" }, this.hint, this.table),
      ),
      html(
        "div",
        { class: "controls" },
        button("Save the numbers", () => download(this.fileName("csv"), toCsv(this.csvRows()))),
        button("Save the figure", () => download(this.fileName("png"), this.figure().toDataURL())),
      ),
    );
    this.ancestry = new AncestryView(parent, replicate, this.followLink.bind(this));
    this.flows = replicate.groupings.length ? new FlowsView(parent, title, replicate) : null;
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

  /** Create the drop-down list with which the user chooses what the sizes of the dots show. */
  sizeList() {
    return dropdown("size", ["equal", "influence"], (index) => {
      this.sizeByInfluence = index === 1;
      this.drawSeats();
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

  /** Choose the first seat whose name matches `text`, and say if none or several do. */
  findSeat(text) {
    const query = text.trim();
    const seats = query ? matchingSeats(this.replicate.labels, query) : [];
    this.goTo(this.frame, seats[0] ?? null);
    if (query && !seats.length) this.hint.textContent = `No seat is named “${query}”.`;
    if (seats.length > 1)
      this.hint.prepend(`This is the first of ${counted(seats.length, "seat")} that match. `);
  }

  /** Describe the learner under the pointer, unless the user has chosen one. */
  hover(node) {
    const seat = node?.seat ?? null;
    if (this.chosenSeat !== null || seat === this.hoveredSeat) return;
    this.hoveredSeat = seat;
    this.drawSeats();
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

  /** Return the cells that are counted and saved: this frame's or, in a chain, all of them. */
  currentCells() {
    const { replicate } = this;
    return this.isChain ? [...replicate.frames.keys()] : replicate.cellsOf(this.frame);
  }

  /** Return the nodes that were last drawn. */
  get nodes() {
    return this.picture.nodes;
  }

  legendEntries() {
    return this.replicate.legendEntries(this.colouring, this.currentCells());
  }

  draw() {
    this.drawSeats();
    // Flows and ancestry show the groups in other ways, so their colours never stand for groups.
    const colouring = this.colouring.isGroup ? this.replicate.colourings[0] : this.colouring;
    this.ancestry.show(this.frame, this.chosenSeat, colouring);
    this.flows?.show(this.frame, colouring);
  }

  /** Draw the network or the chain, with its legend and the table about one learner. */
  drawSeats() {
    const { picture, frame, colouring } = this;
    const seat = this.chosenSeat ?? this.hoveredSeat;
    const width = Math.min(this.box.clientWidth || 360, this.isChain ? 900 : 600);
    this.caption.textContent = this.isChain
      ? `${picture.drawChain(width, frame, colouring)} The key counts all the generations.`
      : picture.drawNetwork(width, frame, colouring, seat, this.sizeByInfluence);
    this.legend.replaceChildren(...legendKeys(colouring, this.legendEntries()));
    this.drawTable(seat);
  }

  /** Go to a teacher or an ancestor. Its link is about to vanish, so the table takes the focus. */
  followLink(frame, seat) {
    this.goTo(frame, seat);
    this.table.focus();
  }

  /** Describe the learner in this seat or, if `seat` is null, say how to choose one. */
  drawTable(seat) {
    if (seat === null) {
      this.hint.textContent =
        "Point at a learner, click it or find it by name. The arrow keys go from seat to seat.";
      this.table.replaceChildren();
      return;
    }
    this.hint.textContent = this.picture.nodeIndexOfSeat.has(seat)
      ? ""
      : "This seat is not among those drawn.";
    const rows = this.replicate.describe(this.frame, seat, this.followLink.bind(this));
    this.table.replaceChildren(
      ...rows.map(([heading, contents]) =>
        html("tr", {}, html("th", {}, heading), html("td", {}, contents)),
      ),
    );
  }

  /** Return the name of a file in which these learners are saved. */
  fileName(extension) {
    const when = this.isChain ? "" : `, generation ${this.replicate.frames[this.frame]}`;
    return fileNameFor(this.title, `learners${when}`, extension);
  }

  /** Return a header, and a row for each learner of this generation or, in a chain, of them all. */
  csvRows() {
    const { replicate } = this;
    const { seats, frames, labels, types, arrays } = replicate;
    const grammarIsNumber = !replicate.heldGrammars.length && replicate.numbersPerGrammar === 1;
    const traits = replicate.traits.filter(({ length }) => !length).map(({ name }) => name);
    const plainNumber = (value) => Number(value.toPrecision(7));
    const rows = this.currentCells().map((cell) => [
      frames[Math.floor(cell / seats)],
      labels[cell % seats],
      replicate.born(cell),
      types[arrays.type[cell]].name,
      grammarIsNumber ? arrays.grammar[cell] : replicate.grammarText("grammar", cell, plainNumber),
      ...traits.map((name) => plainNumber(arrays[`trait:${name}`][cell])),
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
