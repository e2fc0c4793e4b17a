// Draws the learners of a recorded replicate on a canvas. Frames and cells are as in inspector.js.
// A node is a dot on the canvas: its `x`, `y` and `radius` in pixels, and its `frame` and `seat`.

const CHAIN_FRAMES_IN_VIEW = 40;
const CHAIN_HEIGHT = 300;
const CHAIN_TOP = 52; // pixels above the highest dot, for teachers who are out of view
const RING_GAP = 3; // pixels between the chosen learner's dot and the ring around it

/** Begin a circular path, which the caller then fills or strokes. */
function traceCircle(context, { x, y }, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Return whether the straight line between two nodes runs through, or grazes, a third one. */
function runsThrough(from, to, node) {
  if (node.x <= from.x || node.x >= to.x) return false;
  const area = (to.x - from.x) * (node.y - from.y) - (to.y - from.y) * (node.x - from.x);
  return Math.abs(area) / distanceBetween(from, to) < node.radius + 3;
}

/** The picture of a network in one generation, or of a chain over the generations. */
class SeatPicture {
  constructor(canvas, replicate) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
    this.replicate = replicate;
    this.nodeIndexOfSeat = new Map(replicate.shown.map((seat, index) => [seat, index]));
    this.positions = replicate.shown.map((_, index) =>
      replicate.row("xy", index, 2).map((value) => value / replicate.positionScale),
    );
    this.nodeIndexAt = new Map(this.positions.map((xy, index) => [String(xy), index]));
    this.nodes = [];
    this.ringedNode = null;
    this.arrowScale = 1;
    // Arrowheads wait here until the dots are drawn, so that no dot covers them.
    this.arrowheads = [];
  }

  /** Return the node that is nearest to the pointer, or null if none is close to it. */
  nodeUnder(event) {
    let nearest = null;
    let shortest = Infinity;
    for (const node of this.nodes) {
      const distance = distanceBetween(node, { x: event.offsetX, y: event.offsetY });
      if (distance < Math.min(shortest, Math.max(node.radius, 14)))
        [nearest, shortest] = [node, distance];
    }
    return nearest;
  }

  /** Empty the canvas, and give it this size in pixels. */
  clear(width, height) {
    const { canvas, context } = this;
    const pixelRatio = window.devicePixelRatio;
    canvas.width = width * pixelRatio;
    canvas.height = height * pixelRatio;
    canvas.setAttribute("style", `width: ${width}px; height: ${height}px`);
    context.scale(pixelRatio, pixelRatio);
    context.font = "11px sans-serif";
    this.arrowheads = [];
  }

  /**
   * Draw the seats and their ties, and return the caption. Arrows run from all the teachers of
   * `focusSeat` or, if that is null, from the main teacher of each new learner.
   */
  drawNetwork(width, frame, colouring, focusSeat, sizeByInfluence) {
    const { replicate } = this;
    const [[left, bottom], [right, top]] = replicate.corners;
    const scale = width / Math.max(right - left, top - bottom);
    const toPixels = (x, y) => ({
      x: width / 2 + (x - (left + right) / 2) * scale,
      y: (top - y) * scale,
    });
    const usualRadius = Math.max(replicate.radius * scale, 1);
    const radii = sizeByInfluence ? this.influenceRadii(usualRadius, 0.045 * scale) : [];
    const discs = replicate.communities.map(({ name, x, y, radius }) => ({
      ...toPixels(x, y),
      name,
      radius: radius * scale,
      side: y > 0.49 ? -1 : 1, // above the disc or below it, away from the other communities
    }));
    const height = Math.ceil((top - bottom) * scale);
    this.clear(width, height);
    this.context.fillStyle = "#f1f1f1";
    for (const disc of discs) {
      traceCircle(this.context, disc, disc.radius);
      this.context.fill();
    }
    this.nodes = replicate.shown.map((seat, index) => ({
      ...toPixels(...this.positions[index]),
      radius: radii[index] ?? usualRadius,
      frame,
      seat,
    }));
    this.ringedNode = this.nodeOf(focusSeat);
    // Everybody's arrows together would hide small dots, so they shrink with them.
    this.arrowScale = focusSeat === null ? clamp(usualRadius / 10, 0.5, 1) : 1;

    const ties = replicate.tiesOf(frame);
    // A tie between clusters ends at their centres, where there may be no node.
    const endAt = (x, y) =>
      this.nodes[this.nodeIndexAt.get(String([x, y]))] ?? { ...toPixels(x, y), radius: 0 };
    for (const [x0, y0, x1, y1, strength, oneWay] of ties.rows) {
      const lineWidth = 0.5 + strength * (ties.thick ? 3 : 0.7);
      this.drawArrow(endAt(x0, y0), endAt(x1, y1), "#bbb", lineWidth, oneWay);
    }
    this.drawDots(colouring);
    this.drawLessons(frame, colouring, focusSeat, replicate.longestTie * scale);
    if (this.nodes.length <= 60) {
      for (const node of this.nodes) this.drawSeatName(node);
    }
    this.drawRingAndArrowheads();
    for (const disc of discs) this.drawCommunityName(disc, width, height);
    const sizes = sizeByInfluence ? " A dot's area follows its seat's influence." : "";
    return `${ties.caption} ${focusSeat === null ? replicate.note : "Dark arrows run from its teachers."}${sizes}`;
  }

  /** Return a seat's node in the picture of a network, or undefined if it is not drawn. */
  nodeOf(seat) {
    return this.nodes[this.nodeIndexOfSeat.get(seat)];
  }

  /**
   * Return a radius for each drawn seat, such that area follows influence. A seat of average
   * influence has the usual radius, unless the largest would then exceed `largestRadius`. No dot
   * is so small that its colour cannot be seen.
   */
  influenceRadii(usualRadius, largestRadius) {
    const { shown, seats, arrays } = this.replicate;
    const factors = shown.map((seat) => Math.sqrt(arrays.influence[seat] * seats));
    const unit = Math.min(usualRadius, largestRadius / Math.max(...factors));
    return factors.map((factor) => Math.max(unit * factor, 0.3 * usualRadius, 1));
  }

  /**
   * Return the vertical axis of a chain: its two ends, its labelled ticks, and the function that
   * gives a frame's value on it. Categories run downwards from 0, one to a row.
   */
  chainAxis(colouring, framesInView) {
    const { replicate } = this;
    if (colouring.span) {
      const levelOf = (frame) => replicate.colouredValue(colouring, frame);
      const levels = framesInView.map(levelOf);
      const [low, high] = [Math.min(...levels), Math.max(...levels)];
      return {
        low,
        high,
        levelOf,
        ticks: [low, high].map((level) => ({ text: formatNumber(level), level })),
      };
    }
    const categories = replicate.categories(colouring, replicate.frames.keys());
    const ticks = categories.map(({ name }, i) => ({ text: name, level: -i }));
    const levelOf = (frame) => -replicate.colourIndex(colouring, frame);
    return { low: 1 - ticks.length, high: 0, levelOf, ticks };
  }

  /** Draw the stretch of a chain that holds `chosenFrame`, and return the caption. */
  drawChain(width, chosenFrame, colouring) {
    const { replicate, context } = this;
    const { frames } = replicate;
    const height = CHAIN_HEIGHT;
    const count = Math.min(CHAIN_FRAMES_IN_VIEW, Math.floor(width / 18), frames.length);
    // Successive stretches share one learner, so that every arrow is seen in one of them.
    const stretch = Math.floor(chosenFrame / (count - 1 || 1));
    const firstFrame = Math.min(stretch * (count - 1), frames.length - count);
    const framesInView = Array.from({ length: count }, (_, i) => firstFrame + i);
    const { low, high, levelOf, ticks } = this.chainAxis(colouring, framesInView);
    const left = 84;
    const toX = (i) => left + ((i + 0.5) * (width - left)) / count;
    const toY = (level) =>
      CHAIN_TOP + (high > low ? (high - level) / (high - low) : 0.5) * (height - CHAIN_TOP - 70);
    this.clear(width, height);
    this.nodes = framesInView.map((frame, i) => ({
      x: toX(i),
      y: toY(levelOf(frame)),
      radius: Math.min((width - left) / count / 4, 9),
      frame,
      seat: 0,
    }));
    this.ringedNode = this.nodes[chosenFrame - firstFrame];

    context.textAlign = "right";
    for (const { text, level } of ticks) context.fillText(text, left - 4, toY(level) + 4, left - 6);
    context.textAlign = "center";
    for (const node of this.nodes.filter((_, i) => i % 5 === 0))
      context.fillText(frames[node.frame], node.x, height - 24);
    context.fillText("generation", (left + width) / 2, height - 6);

    const someAreOutOfView = this.drawChainLessons();
    this.drawDots(colouring);
    this.drawRingAndArrowheads();
    return [
      "Each dot is a learner, and arrows run from its teacher.",
      someAreOutOfView ? "A number above a dot is the generation of a teacher out of view." : "",
      "Click a dot, or use the slider.",
      frames[1] > 1 ? replicate.note : "",
    ].join(" ");
  }

  /**
   * Draw an arrow to each new learner of a chain from its main teacher, and to the chosen learner
   * from all its teachers. Return whether any main teacher is out of view.
   */
  drawChainLessons() {
    const { replicate, nodes } = this;
    let someAreOutOfView = false;
    for (const node of nodes.filter(({ frame }) => replicate.arrays.age[frame] === 0)) {
      const isChosen = node === this.ringedNode;
      const look = isChosen ? ["#222", 1.6] : ["#999", 1];
      const teachers = replicate.teachers(node.frame);
      for (const teacher of isChosen ? teachers : teachers.slice(0, 1)) {
        const from = nodes[teacher.frame - nodes[0].frame];
        if (from && nodes.some((other) => runsThrough(from, node, other))) {
          this.drawBowedArrow(from, node, ...look);
        } else if (from) {
          this.drawArrow(from, node, ...look, true);
        } else if (teacher === teachers[0]) {
          this.drawArrowFromNumber(teacher.born, node, ...look);
          someAreOutOfView = true;
        }
      }
    }
    return someAreOutOfView;
  }

  /** Write a teacher's generation above a learner's dot, with an arrow down to that dot. */
  drawArrowFromNumber(generation, node, colour, lineWidth) {
    // Neighbours' numbers stand at different heights, so that they do not run together.
    const heights = this.replicate.frames.at(-1) < 1000 ? 2 : 3;
    const start = { x: node.x, y: node.y - 18 - 11 * (node.frame % heights), radius: 0 };
    this.drawArrow(start, node, colour, lineWidth, true);
    this.drawText(String(generation), start.x, start.y - 2, 3);
  }

  /** Draw an arrow that bows below the dots between its ends, so that it seems to join no others. */
  drawBowedArrow(from, to, colour, lineWidth) {
    const { context } = this;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const [leaving, arriving] = [angle + 1.1, angle - 1.1];
    const tail = pointFrom(from, leaving, from.radius);
    const tip = pointFrom(to, arriving, -to.radius - (to === this.ringedNode ? RING_GAP : 0));
    const reach = Math.min(10 + distanceBetween(from, to) / 10, 38);
    const [first, second] = [pointFrom(tail, leaving, reach), pointFrom(tip, arriving, -reach)];
    Object.assign(context, { strokeStyle: colour, lineWidth });
    context.beginPath();
    context.moveTo(tail.x, tail.y);
    context.bezierCurveTo(first.x, first.y, second.x, second.y, tip.x, tip.y);
    context.stroke();
    // The line has already begun to turn where the head's base lies.
    this.arrowheads.push({ tip, angle: arriving + 0.25, colour });
  }

  /** Draw every node as a dot. Small dots come last, so that large ones do not hide them. */
  drawDots(colouring) {
    const { context, replicate } = this;
    for (const node of this.nodes.toSorted((a, b) => b.radius - a.radius)) {
      const cell = node.frame * replicate.seats + node.seat;
      context.fillStyle = colouring.colours[replicate.colourIndex(colouring, cell)];
      traceCircle(context, node, node.radius);
      context.fill();
    }
  }

  /** Finish a picture with the black ring around the chosen learner, and then the arrowheads. */
  drawRingAndArrowheads() {
    const { context, ringedNode, arrowScale } = this;
    if (ringedNode) {
      Object.assign(context, { strokeStyle: "black", lineWidth: 2 });
      traceCircle(context, ringedNode, ringedNode.radius + RING_GAP);
      context.stroke();
    }
    for (const { tip, angle, colour } of this.arrowheads) {
      context.fillStyle = colour;
      context.fill(new Path2D(arrowheadPath(tip, angle, 7 * arrowScale, 6 * arrowScale)));
    }
  }

  /** Write dark text with a white edge, centred on `x`. */
  drawText(text, x, y, edgeWidth) {
    const { context } = this;
    Object.assign(context, {
      textAlign: "center",
      fillStyle: "#222",
      strokeStyle: "white",
      lineJoin: "round",
      lineWidth: edgeWidth,
    });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }

  /** Write a seat's name inside its dot if it fits there, and otherwise below it. */
  drawSeatName({ x, y, radius, seat }) {
    const name = truncate(this.replicate.labels[seat], 14);
    const offset = this.context.measureText(name).width < 1.8 * radius ? 4 : radius + 11;
    this.drawText(name, x, y + offset, 3);
  }

  /**
   * Write a community's name on the outer side of its disc, within a picture of this size. Among
   * many discs it could be taken for a neighbour's, so there it stands on the disc itself.
   */
  drawCommunityName({ name, x, y, radius, side }, width, height) {
    const areFew = this.replicate.communities.length <= 6;
    const shortName = areFew ? name : name.replace(/^community (?=\d+$)/, "");
    const text = truncate(shortName, Math.floor(width / (areFew ? 20 : 30)));
    this.context.font = `bold ${areFew ? 14 : 11}px sans-serif`;
    const margin = this.context.measureText(text).width / 2 + 3;
    const offset = areFew && radius ? (radius + 10) * side : 0;
    this.drawText(text, clamp(x, margin, width - margin), clamp(y + offset + 5, 12, height - 4), 4);
  }

  /**
   * Draw the arrows from teachers to learners, wherever both are in the picture. The teacher's seat
   * may have a new holder, so a small dot at the tail shows the grammar that was taught. Without a
   * `focusSeat`, arrows of more than `longest` pixels are left out, since they wrap round a grid.
   */
  drawLessons(frame, colouring, focusSeat, longest) {
    const { replicate, context } = this;
    const cellOf = (seat) => frame * replicate.seats + seat;
    const isNew = (seat) => replicate.arrays.age[cellOf(seat)] === 0;
    for (const seat of focusSeat === null ? replicate.seatsWithArrows.filter(isNew) : [focusSeat]) {
      const teachers = replicate.teachers(cellOf(seat));
      for (const teacher of focusSeat === null ? teachers.slice(0, 1) : teachers) {
        const [from, to] = [this.nodeOf(teacher.seat), this.nodeOf(seat)];
        if (!from || !to || (focusSeat === null && distanceBetween(from, to) > longest)) continue;
        const tail = this.drawArrow(from, to, "#333", 1.1 * this.arrowScale, true);
        if (!tail || colouring.array !== "grammar") continue;
        context.fillStyle = replicate.teacherColour(colouring, teacher);
        traceCircle(context, tail, Math.max(from.radius * 0.35, 2.5 * this.arrowScale));
        context.fill();
        context.stroke();
      }
    }
  }

  /** Draw a line between the edges of two dots. Return its start, or null if the dots touch. */
  drawArrow(from, to, colour, lineWidth, hasHead) {
    const { context } = this;
    if (distanceBetween(from, to) <= from.radius + to.radius) return null;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    const tail = pointFrom(from, angle, from.radius);
    const tip = pointFrom(to, angle, -to.radius - (to === this.ringedNode ? RING_GAP : 0));
    Object.assign(context, { strokeStyle: colour, lineWidth });
    context.beginPath();
    context.moveTo(tail.x, tail.y);
    context.lineTo(tip.x, tip.y);
    context.stroke();
    if (hasHead) this.arrowheads.push({ tip, angle, colour });
    return tail;
  }
}
