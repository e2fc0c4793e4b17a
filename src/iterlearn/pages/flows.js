// Shows which groups learn from which, from the groupings and flows that groups.py prepares.
//
// A node is a group's disc: its `x`, `y` and `radius` in pixels, and the angle `outward` that
// points away from the other nodes. `items[teacher][learner]` is the flow between two groups.

const FEW_GROUPS = 4; // up to this many groups leave room for percentages on their arrows

/** Write a fraction as a percentage, with two digits so that a small one never reads as 0%. */
function percentage(fraction) {
  return `${formatNumber(100 * fraction, fraction > 0.99 ? 3 : 2)}%`;
}

/** Return a group's name. If that is a bare number, it follows what the groups are, as in "age 7". */
function groupName({ title, names }, index) {
  return /^\d+$/.test(names[index]) ? `${title} ${names[index]}` : names[index];
}

/** Create SVG text with a white edge, which keeps it legible on top of lines. */
function edgedText({ x, y }, text, attributes = {}) {
  const edge = { stroke: "white", "stroke-width": 4, "stroke-linejoin": "round" };
  return svgText(x, y + 4, text, { ...edge, "paint-order": "stroke", ...attributes });
}

/** Create the slices of a node's pie chart, given how many of its speakers have each colour. */
function pieSlices(node, counts, colours) {
  const total = counts.reduce((sum, count) => sum + count);
  const { x, y, radius: r } = node;
  if (!total) return [svg("circle", { cx: x, cy: y, r, fill: "white", stroke: "#999" })];
  let angle = -Math.PI / 2;
  return counts.map((count, i) => {
    if (!count) return null;
    if (count === total) return svg("circle", { cx: x, cy: y, r, fill: colours[i] });
    const start = pointFrom(node, angle, r);
    angle += (2 * Math.PI * count) / total;
    const end = pointFrom(node, angle, r);
    const arc = `A${r} ${r} 0 ${Number(count > total / 2)} 1 ${end.x} ${end.y}`;
    return svg("path", { d: `M${x} ${y}L${start.x} ${start.y}${arc}z`, fill: colours[i] });
  });
}

/**
 * Return the line and head of an arrow between two nodes, and the point for its label. It bends to
 * one side, to leave room for the arrow that runs the other way.
 */
function curvedArrow(from, to, headLength, headWidth) {
  const direction = Math.atan2(to.y - from.y, to.x - from.x);
  const bend = 0.35;
  const tail = pointFrom(from, direction - bend, from.radius + 2);
  const tip = pointFrom(to, direction + bend, -to.radius - 2);
  const base = pointFrom(tip, direction + bend, -headLength);
  const reach = distanceBetween(tail, base) / 2;
  const control = pointFrom(tail, direction - bend, reach);
  return {
    line: `M${tail.x} ${tail.y}Q${control.x} ${control.y} ${base.x} ${base.y}`,
    head: arrowheadPath(tip, direction + bend, headLength + 1, headWidth),
    // A label nearer the head than the middle stays clear of the labels of crossing arrows.
    labelAt: {
      x: 0.16 * tail.x + 0.48 * control.x + 0.36 * base.x,
      y: 0.16 * tail.y + 0.48 * control.y + 0.36 * base.y,
    },
  };
}

/** Return 1 if a direction points down the page, and −1 if it points up or is level. */
function verticalSide(angle) {
  return Math.sin(angle) > 0.01 ? 1 : -1;
}

/** Return the centre of the loop on the outer side of a node. */
function loopCentre(node, loopRadius) {
  return pointFrom(node, node.outward, node.radius + loopRadius);
}

/** Return the line and head of an arrow from a node back to itself, and the point for its label. */
function loopArrow(node, radius, headLength, headWidth) {
  const centre = loopCentre(node, radius);
  const start = pointFrom(centre, node.outward - 2.6, radius);
  const endAngle = node.outward + 2.5 - headLength / radius;
  const end = pointFrom(centre, endAngle, radius);
  const heading = endAngle + Math.PI / 2 + 0.15;
  return {
    line: `M${start.x} ${start.y}A${radius} ${radius} 0 1 1 ${end.x} ${end.y}`,
    head: arrowheadPath(pointFrom(end, heading, headLength), heading, headLength + 1.5, headWidth),
    labelAt: centre,
  };
}

/** A picture and a table of the items that each group gave each other group in one generation. */
class FlowsView {
  constructor(parent, title, replicate) {
    this.title = title;
    this.replicate = replicate;
    this.grouping = replicate.groupings[0];
    const titles = replicate.groupings.map((grouping) => grouping.title);
    const groupingList = dropdown("group by", titles, (index) => {
      this.grouping = replicate.groupings[index];
      this.show(this.frame, this.colouring);
    });
    this.legend = html("div", { class: "keys" });
    this.plot = html("div", {
      class: "plot",
      role: "img",
      "aria-label": "The flows between groups. The table that follows has their numbers.",
    });
    this.caption = html("p", { class: "quiet" });
    this.table = html("table");
    const fileName = (extension) => {
      const when = `generation${this.frame ? "" : "s"} ${this.generations()}`;
      return fileNameFor(title, `flows by ${this.grouping.title}, ${when}`, extension);
    };
    const saveButtons = [
      button("Save the flows", () => download(fileName("csv"), toCsv(this.csvRows()))),
      button("Save their figure", () => downloadSvg(fileName("svg"), this.figure())),
    ];
    parent.append(
      html(
        "section",
        { id: "flows" },
        html("h3", {}, "Which groups learn from which?"),
        html("div", { class: "controls" }, groupingList, this.legend),
        this.plot,
        this.caption,
        scrollingBox("The flows between groups", this.table),
        !replicate.whyNoLessons && html("div", { class: "controls" }, saveButtons),
      ),
    );
  }

  /** Show one frame, with each group's speakers in the colours of `colouring`. */
  show(frame, colouring) {
    const { replicate, grouping } = this;
    const cells = replicate.cellsOf(frame);
    const cellsOfGroup = Map.groupBy(cells, (cell) => replicate.cellValue(grouping.members, cell));
    Object.assign(this, { frame, colouring });
    this.groups = grouping.names.map((name, i) => ({ name, cells: cellsOfGroup.get(i) ?? [] }));
    const count = this.groups.length;
    this.items = this.groups.map((_, i) => replicate.row(grouping.flows, frame * count + i, count));
    this.legendEntries = replicate.legendEntries(colouring, cells);
    this.legend.replaceChildren(...legendKeys(colouring, this.legendEntries));
    this.plot.replaceChildren(this.plotSvg(Math.min(this.plot.clientWidth || 360, 600)));
    this.caption.textContent = this.captionText();
    this.drawTable();
  }

  /** Return the generations that the arrows are about. The founders' frame has the whole run's. */
  generations() {
    const { frames } = this.replicate;
    return this.frame ? frames[this.frame] : `1 to ${frames.at(-1)}`;
  }

  captionText() {
    const { frames, whyNoLessons } = this.replicate;
    const discs = `Each disc shows a group's speakers in generation ${frames[this.frame]}.`;
    if (whyNoLessons) return `${discs} ${whyNoLessons}`;
    const when = this.frame
      ? "in that generation"
      : `in generations ${this.generations()} together, since the founders had no lessons`;
    return `${discs} Arrows run from teachers to learners. A wider arrow stands for more items heard ${when}. A percentage is a share of all that the learners' group heard.`;
  }

  /** Return a flow as a fraction of all the items that the learners' group heard. */
  share(teacher, learner) {
    return this.items[teacher][learner] / this.items.reduce((sum, row) => sum + row[learner], 0);
  }

  /** Return the items of the widest arrow. Generations share one scale, so they can be compared. */
  largestFlow() {
    const flows = this.replicate.arrays[this.grouping.flows];
    const frameLength = this.groups.length ** 2;
    const comparable = this.frame ? flows.subarray(frameLength) : flows.subarray(0, frameLength);
    return comparable.reduce((largest, items) => Math.max(largest, items));
  }

  /** Place the groups around a circle. Return their nodes, and the sizes that suit that circle. */
  layOut(width) {
    const count = this.groups.length;
    const largestRadius = Math.min(width / (count + 8), 52);
    const loopRadius = Math.min(largestRadius * 0.8, 30);
    const margin = largestRadius + 2.5 * loopRadius;
    const angles = this.groups.map(
      (_, i) => (2 * Math.PI * (i - 0.5)) / count - Math.PI / 2, // The first two are at the top.
    );
    // The loops of a few groups point straight up or down, which leaves more room between them.
    const areFew = count <= FEW_GROUPS;
    const circleRadius = areFew ? Math.min(width * 0.35, 170) : width / 2 - margin;
    const heights = angles.map((angle) => circleRadius * Math.sin(angle));
    const centre = { x: width / 2, y: margin + 24 - Math.min(...heights) };
    const mostSpeakers = Math.max(...this.groups.map(({ cells }) => cells.length));
    const nodes = this.groups.map(({ cells }, i) => ({
      ...pointFrom(centre, angles[i], circleRadius),
      radius: largestRadius * Math.max(Math.sqrt(cells.length / mostSpeakers), 0.3),
      outward: areFew ? (verticalSide(angles[i]) * Math.PI) / 2 : angles[i],
    }));
    const height =
      centre.y + Math.max(...heights) + (count === 2 ? largestRadius + 8 : margin + 24);
    return { nodes, height, loopRadius, widestArrow: loopRadius * 0.55 };
  }

  /** Create the picture, which is `width` pixels wide. */
  plotSvg(width) {
    const { replicate, colouring, groups } = this;
    const layout = this.layOut(width);
    const { nodes, height, loopRadius } = layout;
    const pies = nodes.map((node, i) =>
      svg(
        "g",
        { class: "pie" },
        pieSlices(node, replicate.colourCounts(colouring, groups[i].cells), colouring.colours),
      ),
    );
    const names = nodes.map((node, i) => {
      const name =
        groups.length > 6
          ? truncate(groups[i].name, width / 45)
          : truncate(groupName(this.grouping, i), width / 20);
      // The name stands beyond the loop, or next to the disc of a group that never has one.
      const hasLoop = replicate.row(this.grouping.flows, i, groups.length)[i] > 0;
      const { x, y } = hasLoop ? loopCentre(node, loopRadius) : node;
      const offset = ((hasLoop ? 1.3 * loopRadius : node.radius) + 10) * verticalSide(node.outward);
      const margin = 4.5 * name.length;
      const at = { x: clamp(x, margin, width - margin), y: y + offset };
      return edgedText(at, name, { "font-size": 14, "font-weight": "bold" });
    });
    const { arrows, percentages } = this.arrowsSvg(layout);
    const attributes = { width, height, "font-size": 12, "font-family": "sans-serif" };
    return svg("svg", attributes, pies, arrows, percentages, names);
  }

  /** Create an arrow for each flow, in its teachers' colour, and label them if they are few. */
  arrowsSvg({ nodes, loopRadius, widestArrow }) {
    const pixelsPerItem = widestArrow / this.largestFlow();
    const [arrows, percentages] = [[], []];
    for (const [teacher, row] of this.items.entries()) {
      for (const [learner, items] of row.entries()) {
        if (!items) continue;
        const width = Math.max(items * pixelsPerItem, 0.7);
        const head = [7 + 0.7 * width, 6 + 1.5 * width];
        const arrow =
          teacher === learner
            ? loopArrow(nodes[teacher], loopRadius, ...head)
            : curvedArrow(nodes[teacher], nodes[learner], ...head);
        const colour = this.grouping.colours[teacher];
        const names = `${this.groups[teacher].name} to ${this.groups[learner].name}`;
        arrows.push(
          svg(
            "g",
            { class: "flow" },
            svg("title", {}, `${names}: ${counted(items, "item")}`),
            svgLine(arrow.line, colour, "none", width),
            svg("path", { d: arrow.head, fill: colour }),
          ),
        );
        if (nodes.length <= FEW_GROUPS)
          percentages.push(edgedText(arrow.labelAt, percentage(this.share(teacher, learner))));
      }
    }
    return { arrows, percentages };
  }

  /** Say what the speakers in these cells hold: a count of each category, or else their mean. */
  speakersText(cells) {
    const { replicate, colouring } = this;
    if (!cells.length) return "nobody";
    if (colouring.span) {
      const total = cells.reduce((sum, cell) => sum + replicate.colouredValue(colouring, cell), 0);
      return `${cells.length}, with mean ${formatNumber(total / cells.length, 3)}`;
    }
    const held = replicate.categories(colouring, cells).filter(({ count }) => count);
    return held.map(({ name, count }) => `${name}: ${count}`).join(", ");
  }

  /** Write a row for each group, with its speakers and the items that it heard from each group. */
  drawTable() {
    const { groups, items } = this;
    const teachers = this.replicate.whyNoLessons ? [] : groups;
    const flowText = (teacher, learner) =>
      items[teacher][learner]
        ? `${items[teacher][learner].toLocaleString("en")} (${percentage(this.share(teacher, learner))})`
        : "0";
    this.table.classList.toggle("unwrapped", groups.length > FEW_GROUPS);
    this.table.replaceChildren(
      tableRow("th", [
        this.grouping.title,
        "speakers",
        ...teachers.map(({ name }) => `items from ${name}`),
      ]),
      ...groups.map(({ name, cells }, learner) =>
        tableRow("td", [
          name,
          this.speakersText(cells),
          ...teachers.map((_, teacher) => flowText(teacher, learner)),
        ]),
      ),
    );
  }

  /** Return a header, and a row for each pair of groups. */
  csvRows() {
    const names = this.grouping.names;
    const rows = this.items.flatMap((row, teacher) =>
      row.map((items, learner) => [this.generations(), names[teacher], names[learner], items]),
    );
    return [["generation", "teacher", "learner", "items"], ...rows];
  }

  /** Create an SVG that holds the picture with its title, legend and caption, to be saved. */
  figure() {
    const legend = this.legendEntries.map(({ text, colour }, i) => [
      svg("circle", { cx: 14, cy: 18 * i - 4, r: 6, fill: colour }),
      svg("text", { x: 26, y: 18 * i }, text),
    ]);
    const caption = wrapText(this.captionText(), 95).map((line, i) =>
      svg("text", { x: 8, y: 18 * (legend.length + i) + 6 }, line),
    );
    const footer = [...legend, ...caption];
    return titledFigure(this.title, this.plotSvg(600), footer, 18 * footer.length);
  }
}
