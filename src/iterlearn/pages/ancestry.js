// Follows one learner's teachers back to a founder. With many teachers nearly everyone is soon an
// ancestor, so each step follows only one teacher, the same one as `plots.ancestry` does.
//
// An ancestor has a `seat`, the generation in which it was `born`, a `frame` that holds it or −1,
// the text of its `grammar` and its `colour`. If its teacher had another grammar, that is its
// `changedFrom`. A line lists ancestors from the chosen learner backwards.

const MAX_ANCESTORS_SHOWN = 200;
const ANCESTRY_ROW_HEIGHT = 34;

/** A picture, a sentence and a table about where the chosen learner's grammar came from. */
class AncestryView {
  /** Add the view to `parent`. A click on an ancestor calls `goTo(frame, seat)`. */
  constructor(parent, replicate, goTo) {
    this.replicate = replicate;
    this.goTo = goTo;
    // A grammar that is a number differs from every teacher's, so no change would stand out.
    this.marksChanges = replicate.heldGrammars.length + replicate.vectorNames.length > 0;
    this.grouping = replicate.groupings.find(({ canChange }) => !canChange);
    // The entries of the arrays about teachers end with one for each ancestor that no frame holds.
    const firstEntry = replicate.teacherOffsets.at(-1);
    this.entryOfSkipped = new Map(
      Array.from(replicate.arrays.skippedAncestors, (learner, i) => [learner, firstEntry + i]),
    );
    this.summary = html("p");
    this.plot = html("div", {
      class: "plot",
      role: "img",
      "aria-label": "The line of teachers. The table that follows lists them.",
    });
    this.caption = html("p", { class: "quiet" });
    this.table = html("table");
    this.shownIfTraced = html(
      "div",
      {},
      this.plot,
      this.caption,
      html(
        "details",
        {},
        html("summary", {}, "Each teacher in turn"),
        scrollingBox("The line of teachers", this.table),
      ),
    );
    const heading = html("h3", {}, "Where did this learner's grammar come from?");
    parent.append(html("section", { id: "ancestry" }, heading, this.summary, this.shownIfTraced));
  }

  /** Show the line of the learner in this frame and seat, or of nobody if `seat` is null. */
  show(frame, seat, colouring) {
    const { replicate } = this;
    // The page knows only the grammars of teachers, and not their rates or traits.
    this.colouring = [colouring, ...replicate.colourings].find(({ array }) => array === "grammar");
    const line = seat === null ? [] : this.lineOf(frame, seat);
    this.summary.textContent = this.summaryText(line);
    this.shownIfTraced.hidden = line.length < 2;
    if (line.length < 2) return;
    const shownLine = line.slice(0, MAX_ANCESTORS_SHOWN + 1);
    this.plot.replaceChildren(this.plotSvg(shownLine, Math.min(this.plot.clientWidth || 360, 900)));
    this.caption.textContent = [
      "Each dot is a learner, in the colour of its grammar, and the one to its left taught it.",
      this.marksChanges ? "A ring marks a learner whose grammar differs from its teacher's." : "",
      line.length > shownLine.length ? `The latest ${MAX_ANCESTORS_SHOWN} teachers are shown.` : "",
    ].join(" ");
    this.drawTable(shownLine);
  }

  /** Return the teacher that the line follows from an ancestor, or null if the page knows of none. */
  teacherOf({ frame, seat, born }) {
    const { replicate } = this;
    if (frame >= 0) {
      const cell = frame * replicate.seats + seat;
      if (!replicate.arrays.teacherCount[cell]) return null;
      const followed = replicate.teacherOffsets[cell] + replicate.arrays.followedTeacher[cell];
      return replicate.teacherAt(followed, born);
    }
    const entry = this.entryOfSkipped.get(born * replicate.seats + seat);
    return entry === undefined ? null : replicate.teacherAt(entry, born);
  }

  /** Return the line of the learner in this frame and seat, as far back as the page knows it. */
  lineOf(frame, seat) {
    const { replicate, colouring } = this;
    const cell = frame * replicate.seats + seat;
    const line = [
      {
        frame,
        seat,
        born: replicate.born(cell),
        grammar: replicate.grammarText("grammar", cell),
        colour: colouring.colours[replicate.colourIndex(colouring, cell)],
      },
    ];
    for (let teacher = this.teacherOf(line[0]); teacher; teacher = this.teacherOf(teacher)) {
      const learner = line.at(-1);
      const grammar = replicate.grammarText("teacherGrammar", teacher.entry);
      if (this.marksChanges && grammar !== learner.grammar) learner.changedFrom = grammar;
      line.push({ ...teacher, grammar, colour: replicate.teacherColour(colouring, teacher) });
    }
    return line;
  }

  /** Say where a line leads, and where its grammar last changed. */
  summaryText(line) {
    const { labels, seats, whyNoLessons, manyTeachers, heldGrammars } = this.replicate;
    if (whyNoLessons) return whyNoLessons;
    if (!line.length) return "Choose a learner to follow its teachers back to a founder.";
    const earliest = line.at(-1);
    if (line.length === 1)
      return earliest.born
        ? "This learner has no recorded teacher."
        : "This learner is a founder, so it had no teacher. Choose a learner who came later.";
    const where = ({ seat }) =>
      seats > 1 ? ` in seat ${labels[seat]}${this.groupNote(seat)}` : "";
    const origin = earliest.born ? `a learner of generation ${earliest.born}` : "the founder";
    const sentences = [
      `Its line of teachers goes back ${counted(line.length - 1, "step")} to ${origin}${where(earliest)}, whose grammar was ${truncate(earliest.grammar, 80)}.`,
    ];
    if (earliest.born) sentences.push("The page holds no teacher of that learner.");
    const changes = line.filter(({ changedFrom }) => changedFrom !== undefined);
    if (changes.length) {
      const [last] = changes;
      const often =
        ["once,", "twice, most recently"][changes.length - 1] ??
        `${counted(changes.length, "time")}, most recently`;
      sentences.push(
        `The grammar changed ${often} from ${last.changedFrom} to ${last.grammar} in generation ${last.born}${where(last)}.`,
      );
    } else if (this.marksChanges) sentences.push("The grammar never changed on the way.");
    const among = heldGrammars.length ? ", of those with the learner's grammar if any had it" : "";
    if (manyTeachers) sentences.push(`Each step follows the teacher that was heard most${among}.`);
    return sentences.join(" ");
  }

  /** Return a seat's group in brackets, such as " (community Hill)", or "" if it has none. */
  groupNote(seat) {
    const title = this.grouping?.title;
    const value = this.grouping && this.replicate.attributes[title][seat];
    return value ? ` (${title} ${value})` : "";
  }

  /** Return the index of a seat's group, which is 0 for all if there are no groups. */
  groupOf(seat) {
    return this.grouping ? this.replicate.arrays[this.grouping.members][seat] : 0;
  }

  /** Create the picture of a line, with time running to the right and a row for each group in it. */
  plotSvg(line, width) {
    const { grouping } = this;
    const groups = [...new Set(line.map(({ seat }) => this.groupOf(seat)))].sort((a, b) => a - b);
    const names = grouping ? groups.map((group) => truncate(groupName(grouping, group), 14)) : [];
    const left = 16 + 7 * Math.max(0, ...names.map((name) => name.length + 1));
    const [first, last] = [line.at(-1).born, line[0].born];
    const toX = (born) => left + ((born - first) / (last - first || 1)) * (width - left - 16);
    const toY = (row) => (row + 0.5) * ANCESTRY_ROW_HEIGHT;
    const bottom = groups.length * ANCESTRY_ROW_HEIGHT;
    const radius = clamp((width - left) / (last - first + 1) / 2.4, 2.5, 7);
    const dots = line.map((ancestor) => ({
      ancestor,
      cx: toX(ancestor.born),
      cy: toY(groups.indexOf(this.groupOf(ancestor.seat))),
    }));
    return svg(
      "svg",
      { width, height: bottom + 36, "font-size": 12 },
      names.map((name, row) => [
        svgLine(`M${left} ${toY(row)}H${width - 16}`, "#eee"),
        svgText(left - 14, toY(row) + 4, name, { "text-anchor": "end" }),
      ]),
      axisTicks(first, last, width / 90, true).map((born) => svgText(toX(born), bottom + 12, born)),
      svgText((left + width) / 2, bottom + 30, "generation"),
      svgLine(`M${dots.map(({ cx, cy }) => `${cx} ${cy}`).join("L")}`, "#777"),
      dots.map(({ ancestor, cx, cy }) =>
        svg("circle", { cx, cy, r: radius, fill: ancestor.colour }),
      ),
      dots
        .filter(({ ancestor }) => ancestor.changedFrom !== undefined)
        .map(({ cx, cy }) =>
          svg("circle", {
            class: "change",
            cx,
            cy,
            r: radius * 1.2 + 1,
            fill: "none",
            stroke: "black",
            "stroke-width": 1.5,
          }),
        ),
    );
  }

  /** Write a row for each ancestor, and highlight those in which the grammar changed. */
  drawTable(line) {
    const rows = line.map((ancestor) => {
      const { seat, colour, grammar, changedFrom } = ancestor;
      const changed = changedFrom !== undefined;
      const who = [this.replicate.linkTo(ancestor, this.goTo), this.groupNote(seat)];
      const what = [colourDot(colour), grammar, changed && `, changed from ${changedFrom}`];
      return tableRow("td", [who, what], changed ? { class: "chosen" } : {});
    });
    this.table.replaceChildren(tableRow("th", ["learner", "grammar"]), ...rows);
  }
}
