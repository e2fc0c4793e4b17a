// A line chart over the generations, drawn as SVG from the numbers that charts.py prepares.
//
// A series has a `name`, a `colour`, its generations in `x`, and a `mean` for each of them. It may
// also have a band from `low` to `high`, whose meaning is the text `band`, and the theories `exact`
// and `limit`. An unknown value is null. A series with a `pin` is from an earlier setting, and is
// drawn faintly beside that number.

const COLUMN_TITLES = {
  mean: "mean",
  low: "low",
  high: "high",
  exact: "exact theory",
  limit: "infinite population",
};
const THEORIES = ["exact", "limit"];
const DASHES = { exact: "5 3", limit: "1.5 3" };
const MAX_LINES = 60;
const MAX_TAPERED_LINES = 12;
const MAX_NAMED_LINES = 20;

/** Return about `count` round values from `low` to `high`, to mark on an axis. */
function axisTicks(low, high, count, wholeNumbers) {
  const roughStep = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(roughStep));
  const roundStep = [1, 2, 5, 10].find((digit) => digit * power >= roughStep) * power;
  const step = Math.max(roundStep, wholeNumbers ? 1 : 0);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high + step * 1e-9; i++) {
    ticks.push(Number((i * step).toPrecision(12)));
  }
  return ticks;
}

/**
 * Read a series in one generation. `valueIn(column)` is null outside the series' generations. A long
 * series skips some, so the values may be from an earlier one, and `when` then says which.
 */
function readingAt(series, generation) {
  const hasEnded = generation > series.x.at(-1);
  const index = hasEnded ? -1 : series.x.findLastIndex((x) => x <= generation);
  const isEarlier = index >= 0 && series.x[index] < generation;
  return {
    valueIn: (column) => series[column]?.[index] ?? null,
    when: isEarlier ? ` (generation ${series.x[index]})` : "",
    whyNone: hasEnded ? `ended in generation ${series.x.at(-1)}` : "no value",
  };
}

/** Create the line of a readout that gives a series' mean and theories in one generation. */
function readoutLine(series, generation) {
  const { valueIn, when, whyNone } = readingAt(series, generation);
  const textOf = (column) => formatNumber(valueIn(column));
  const theories = THEORIES.filter(textOf).map((name) => `${COLUMN_TITLES[name]} ${textOf(name)}`);
  const values = [textOf("mean") || whyNone, ...theories].join(", ");
  return html("div", {}, colourDot(series.colour), `${series.name}: ${values}${when}`);
}

/** Return, in order, every generation for which any of these series has a point. */
function generationsOf(allSeries) {
  return [...new Set(allSeries.flatMap((series) => series.x))].sort((a, b) => a - b);
}

/** Create an unfilled SVG line along the path `d`. */
function svgLine(d, colour, dash = "none", width = 1) {
  return svg("path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-dasharray": dash,
    "stroke-width": width,
  });
}

/** Create SVG text, which is centred on `x` unless the attributes say otherwise. */
function svgText(x, y, text, attributes = {}) {
  return svg("text", { x, y, "text-anchor": "middle", ...attributes }, text);
}

/** Create the short line that stands before a name in a legend. A band's is wide and pale. */
function legendLine(d, { colour, dash = "none", width = 3 }) {
  return svgLine(d, colour, dash, width);
}

/** Return the SVG path of one column of a series, with a gap wherever a value is unknown. */
function columnPath(series, column, { toX, toY }) {
  const values = series[column];
  const segments = values.map((value, i) => {
    if (value === null) return "";
    const followsGap = (values[i - 1] ?? null) === null;
    return `${followsGap ? "M" : "L"}${toX(series.x[i])} ${toY(value)}`;
  });
  return segments.join("");
}

/** Create the shaded band between the `low` and `high` values of a series. */
function bandPolygon(series, { toX, toY }) {
  const known = [...series.x.keys()].filter((i) => series.low[i] !== null);
  const lowerEdge = known.map((i) => `${toX(series.x[i])},${toY(series.low[i])}`);
  const upperEdge = known.toReversed().map((i) => `${toX(series.x[i])},${toY(series.high[i])}`);
  return svg("polygon", {
    points: [...lowerEdge, ...upperEdge].join(" "),
    fill: series.colour,
    opacity: 0.18,
  });
}

/** Create an SVG to be saved, with a title, a plot, and `footer` in a space beneath the plot. */
function titledFigure(title, plot, footer, footerHeight) {
  const width = Number(plot.getAttribute("width"));
  const titleLines = wrapText(title, width / 9);
  const plotTop = 12 + 20 * titleLines.length;
  const footerTop = plotTop + Number(plot.getAttribute("height")) + 20;
  const height = footerTop + footerHeight;
  plot.setAttribute("y", plotTop);
  return svg(
    "svg",
    { width, height, "font-size": 12, "font-family": "sans-serif" },
    svg("rect", { width, height, fill: "white" }),
    titleLines.map((line, i) => svg("text", { x: 8, y: 22 + 20 * i, "font-size": 15 }, line)),
    plot,
    svg("g", { transform: `translate(0 ${footerTop})` }, footer.flat()),
  );
}

/** A chart with a legend, a readout that follows the pointer or keys, and buttons to save it. */
class LineChart {
  /** Add an empty chart to `parent`. Without `allBands`, only the chosen series shows its band. */
  constructor(parent, title, allBands = true) {
    this.title = title;
    this.allBands = allBands;
    this.chosenSeries = null;
    this.markedGeneration = null;
    this.readoutGeneration = null;
    this.pointerY = null;
    this.heading = html("h3");
    this.legend = html("div", { class: "keys" });
    this.readout = html("div", { class: "readout", role: "status" });
    this.plot = html("div", {
      class: "plot",
      tabindex: 0,
      role: "img",
      onpointermove: (event) => this.onPointer(event),
      // A finger leaves when it lifts or begins to scroll. Only a tap then goes on to a click.
      onpointerleave: () => this.showReadout(null),
      onclick: (event) => this.onPointer(event),
      onblur: () => this.showReadout(null),
      onkeydown: (event) => this.onKey(event),
    });
    const fileName = (extension) => fileNameFor(this.title, this.label, extension);
    const buttons = html(
      "div",
      { class: "controls" },
      button("Save the numbers", () => download(fileName("csv"), toCsv(this.csvRows()))),
      button("Save the figure", () => downloadSvg(fileName("svg"), this.figure())),
    );
    this.box = html(
      "div",
      { class: "chart" },
      this.heading,
      this.legend,
      this.readout,
      this.plot,
      buttons,
    );
    parent.append(this.box);
    onResize(this.plot, () => this.draw());
  }

  /** Replace the chart's data. `changes` lists the generations in which the society changes. */
  show({ label, series, changes = [] }) {
    Object.assign(this, { label, series, changes });
    this.generations = generationsOf(series);
    this.heading.textContent = label;
    this.plot.setAttribute("aria-label", `${label}, by generation`);
    this.draw();
  }

  /** Return evenly spaced series to draw. The chosen one comes last, so that it lies on top. */
  visibleSeries() {
    const step = Math.ceil(this.series.length / MAX_LINES);
    const others = this.series.filter(
      (series, i) => i % step === 0 && series !== this.chosenSeries,
    );
    return this.chosenSeries ? [...others, this.chosenSeries] : others;
  }

  showsBand(series) {
    const hasWidth = series.low?.some((low, i) => low < series.high[i]);
    return Boolean(hasWidth) && (this.allBands || series === this.chosenSeries);
  }

  /** Return the name and look of each entry. Of very many series, evenly spaced ones are named. */
  legendEntries() {
    const unpinned = this.series.filter((series) => !series.pin);
    const drawn = this.visibleSeries().filter((series) => !series.pin);
    const candidates = unpinned.filter((series) => drawn.includes(series));
    const sample = evenlySpaced(candidates, unpinned.length > MAX_NAMED_LINES ? 8 : Infinity);
    const named = candidates.filter((series) => [...sample, this.chosenSeries].includes(series));
    const entries = named.map(({ name, colour }) => ({ name, colour }));
    if (named.length < unpinned.length)
      entries.push({ name: `and ${unpinned.length - named.length} more`, colour: "none" });
    for (const theory of THEORIES.filter((theory) => drawn.some((series) => series[theory]))) {
      entries.push({
        name: COLUMN_TITLES[theory],
        colour: "#222",
        dash: DASHES[theory],
        width: 1.3,
      });
    }
    const bands = drawn.filter((series) => this.showsBand(series)).map(({ band }) => band);
    for (const band of new Set(bands))
      entries.push({ name: `band: ${band}`, colour: "#ddd", width: 10 });
    return entries;
  }

  draw() {
    if (!this.series) return;
    const entries = this.legendEntries().map((entry) =>
      html(
        "span",
        {},
        svg("svg", { width: 24, height: 10 }, legendLine("M0 5H20", entry)),
        entry.name,
      ),
    );
    this.legend.replaceChildren(...entries);
    this.scale = this.scaleFor(this.plot.clientWidth || 600, 260);
    this.plot.replaceChildren(this.plotSvg(this.scale));
    this.cursor = this.plot.firstChild.appendChild(svg("path", { stroke: "#222" }));
    this.showReadout(this.readoutGeneration);
  }

  /** Return the two ends of the vertical axis, which hold all that is drawn with a small margin. */
  valueRange() {
    let low = Infinity;
    let high = -Infinity;
    for (const series of this.visibleSeries()) {
      const columns = ["mean", ...THEORIES, ...(this.showsBand(series) ? ["low", "high"] : [])];
      for (const value of columns.flatMap((column) => series[column] ?? [])) {
        if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
      }
    }
    const isProbability = /^(share of|chance (of|that)) /.test(this.label);
    if (isProbability && high - low > 0.3) [low, high] = [0, Math.max(high, 1)];
    if (low > high) [low, high] = [0, 1];
    const varies = high - low > 1e-9 * Math.abs(high);
    const margin = varies ? (high - low) * 0.04 : Math.abs(high) * 0.1 || 1;
    return [low - margin, high + margin];
  }

  /** Return the edges of a plot of this size, and the functions that turn data into pixels. */
  scaleFor(width, height) {
    const [low, high] = this.valueRange();
    const ticks = axisTicks(low, high, 5, false).map((value) => [value, formatNumber(value, 9)]);
    const left = Math.max(64, ...ticks.map(([, text]) => 24 + 7 * text.length));
    const [right, top, bottom] = [width - 14, 8, height - 40];
    const lastGeneration = this.generations.at(-1) || 1;
    const toX = (generation) =>
      Number((left + (generation / lastGeneration) * (right - left)).toFixed(1));
    const toY = (value) =>
      Number((bottom - ((value - low) / (high - low)) * (bottom - top)).toFixed(1));
    return { width, height, left, right, top, bottom, ticks, lastGeneration, toX, toY };
  }

  /** Create the lines and band of the series at `index` among the `count` that are drawn. */
  seriesSvg(series, index, count, scale) {
    const isChosen = series === this.chosenSeries;
    // Each line is thinner than the one beneath it, so that both show where they coincide.
    const taperedWidth = count <= MAX_TAPERED_LINES ? 1.4 + 4.5 * (1 - (index + 1) / count) : 1.4;
    const theories = THEORIES.filter((theory) => series[theory]);
    // Theory has its series' colour, so the mean beneath it is wide and half transparent.
    const hasTheory = theories.length > 0;
    const width = (this.allBands || isChosen ? 2.6 : taperedWidth) + (hasTheory ? 1.5 : 0);
    const meanColour = hasTheory ? `${series.colour}80` : series.colour;
    const theoryLines = theories.map((theory) =>
      svgLine(columnPath(series, theory, scale), series.colour, DASHES[theory], 1.4),
    );
    const lastValue = series.mean.at(-1) ?? (series.exact ?? series.limit)?.at(-1);
    const opacity = this.chosenSeries && !isChosen ? 0.2 : 1;
    return svg(
      "g",
      { opacity: series.pin ? 0.4 : opacity, "data-series": series.name },
      series.pin
        ? svgText(scale.toX(series.x.at(-1)) + 7, scale.toY(lastValue) + 4, String(series.pin))
        : null,
      this.showsBand(series) ? bandPolygon(series, scale) : null,
      svgLine(columnPath(series, "mean", scale), meanColour, "none", width),
      theoryLines,
    );
  }

  /** Create the axes, their labels and all the visible series as one SVG element. */
  plotSvg(scale) {
    const { width, height, left, right, top, bottom, toX, toY } = scale;
    const vertical = (generation) => `M${toX(generation)} ${top}V${bottom}`;
    const valueTicks = scale.ticks.map(([value, text]) => [
      svgLine(`M${left} ${toY(value)}H${right}`, "#eee"),
      svgText(left - 6, toY(value) + 4, text, { "text-anchor": "end" }),
    ]);
    const generationTicks = axisTicks(0, scale.lastGeneration, Math.max(width / 110, 3), true).map(
      (generation) => [
        svgLine(`M${toX(generation)} ${bottom}v4`, "#555"),
        svgText(toX(generation), bottom + 17, formatNumber(generation, 6)),
      ],
    );
    const changeLines = (this.chosenSeries?.changes ?? this.changes).map((generation) => [
      svgLine(vertical(generation), "#999"),
      svgText(toX(generation) + 4, top + 12, "change", { "text-anchor": "start", fill: "#555" }),
    ]);
    const visible = this.visibleSeries();
    return svg(
      "svg",
      { width, height, "font-size": 12, "font-family": "sans-serif" },
      valueTicks,
      generationTicks,
      changeLines,
      this.markedGeneration === null
        ? null
        : svgLine(vertical(this.markedGeneration), "#bbb", "2 2"),
      svgLine(`M${left} ${top}V${bottom}H${right}`, "#555"),
      visible.map((series, index) => this.seriesSvg(series, index, visible.length, scale)),
      svgText((left + right) / 2, height - 4, "generation"),
      svgText(0, 0, truncate(this.label, 36), {
        transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`,
      }),
    );
  }

  /** Show the readout for the generation that is nearest to the pointer. */
  onPointer(event) {
    const { left, right, lastGeneration } = this.scale;
    const corner = this.plot.getBoundingClientRect();
    this.pointerY = event.clientY - corner.top;
    const target = ((event.clientX - corner.left - left) / (right - left)) * lastGeneration;
    const nearer = (a, b) => (Math.abs(b - target) < Math.abs(a - target) ? b : a);
    this.showReadout(this.generations.reduce(nearer));
  }

  /** Move the readout with the arrow keys, Home and End. */
  onKey(event) {
    const index = this.generations.indexOf(this.readoutGeneration);
    const last = this.generations.length - 1;
    const next = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.pointerY = null;
    this.showReadout(this.generations[clamp(next, 0, last)]);
  }

  /** Put the cursor on a generation and list the values there, or hide both if it is null. */
  showReadout(generation) {
    this.readoutGeneration = generation;
    if (generation === null) {
      this.cursor.setAttribute("d", "");
      this.readout.replaceChildren();
      return;
    }
    const { toX, left, right, top, bottom } = this.scale;
    this.cursor.setAttribute("d", `M${toX(generation)} ${top}V${bottom}`);
    // The readout goes on the side that is away from the cursor.
    const side =
      toX(generation) > (left + right) / 2 ? `left: min(${left + 6}px, 25%)` : "right: 6px";
    this.readout.setAttribute("style", `top: ${this.plot.offsetTop}px; ${side}`);
    this.fillReadout(generation);
  }

  /** List as many series as fit within the plot, and prefer those that are nearest the pointer. */
  fillReadout(generation) {
    const candidates = this.chosenSeries ? [this.chosenSeries] : this.series;
    const distanceOf = (series) => {
      const value = readingAt(series, generation).valueIn("mean");
      return value === null ? Number.MAX_VALUE : Math.abs(this.scale.toY(value) - this.pointerY);
    };
    const preferred =
      this.pointerY === null
        ? candidates
        : candidates.toSorted((a, b) => distanceOf(a) - distanceOf(b));
    for (let count = Math.min(candidates.length, MAX_NAMED_LINES); count > 0; count--) {
      const kept = new Set(preferred.slice(0, count));
      const listed = candidates.filter((series) => kept.has(series));
      this.readout.replaceChildren(
        html("b", {}, `generation ${generation}`),
        ...listed.map((series) => readoutLine(series, generation)),
        count < candidates.length ? `and ${candidates.length - count} more` : "",
      );
      if (this.readout.offsetHeight <= this.scale.height) return;
    }
  }

  /** Return a header, and a row for each series and generation. */
  csvRows() {
    const columns = Object.keys(COLUMN_TITLES);
    const rowsOf = (series) =>
      series.x.map((generation, i) => [
        this.label,
        series.name,
        generation,
        ...columns.map((column) => series[column]?.[i]),
        Number.isFinite(series.low?.[i]) ? series.band : null,
      ]);
    return [
      ["measure", "series", "generation", ...Object.values(COLUMN_TITLES), "low to high"],
      ...this.series.flatMap(rowsOf),
    ];
  }

  /** Create the chart as one SVG element with its title and legend, to be saved as a file. */
  figure() {
    const legend = this.legendEntries().map((entry, i) => [
      legendLine(`M64 ${18 * i}h24`, entry),
      svg("text", { x: 94, y: 18 * i + 4 }, entry.name),
    ]);
    const plot = this.plotSvg(this.scaleFor(721, 330));
    return titledFigure(this.title, plot, legend, 18 * legend.length + 8);
  }
}
