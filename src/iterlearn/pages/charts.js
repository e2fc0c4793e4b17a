// A line chart. A series has `x` and `mean`, and perhaps `low`, `high`, `exact` and `limit`.
// One with a `pin` is from an earlier setting, and is drawn faintly under that number.
const COLUMNS = {mean: "mean", low: "low", high: "high", exact: "exact theory", limit: "infinite population"};
const MOST_LINES = 60, MOST_KEYS = 12;

function ticks(low, high, count, whole) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find((x) => x * power >= rough) * power, whole ? 1 : 0), found = [];
  for (let i = Math.ceil(low / step); i * step <= high + step * 1e-9; i++) found.push(Number((i * step).toPrecision(12)));
  return found;
}

// The place in a series of the last generation that is no later than `t`.
const placeAt = (series, t) => Math.max(series.x.findLastIndex((x) => x <= t), 0);
const dashOf = (series, name) => name === "limit" && series.exact ? "1.5 3" : "5 3";

class LineChart {
  // With `banded` false, only a series that is singled out shows its band.
  constructor(parent, title, banded = true) {
    Object.assign(this, {title, banded, chosen: null, marker: null, reading: null});
    this.heading = tag("h3");
    this.keys = tag("div", {class: "keys"});
    this.readout = tag("div", {class: "readout", role: "status"});
    this.plot = tag("div", {class: "plot", tabindex: 0, role: "img",
      onpointermove: (event) => this.point(event), onpointerdown: (event) => this.point(event),
      onpointerleave: (event) => event.pointerType === "mouse" && this.read(null),
      onblur: () => this.read(null), onkeydown: (event) => this.press(event)});
    const buttons = tag("div", {class: "controls"},
      button("Save the numbers", () => save("numbers.csv", csv(this.rows()))),
      button("Save the figure", () => save("figure.svg", new XMLSerializer().serializeToString(this.figure()))));
    parent.append(this.box = tag("div", {class: "chart"}, this.heading, this.keys, this.readout, this.plot, buttons));
    onResize(this.plot, () => this.draw());
  }

  show({label, series, changes = []}) {
    Object.assign(this, {label, series, changes});
    this.generations = [...new Set(series.flatMap((one) => one.x))].sort((a, b) => a - b);
    this.heading.textContent = label;
    this.plot.setAttribute("aria-label", `${label}, by generation`);
    this.draw();
  }

  drawn() {
    const step = Math.ceil(this.series.length / MOST_LINES);
    const others = this.series.filter((one, i) => i % step === 0 && one !== this.chosen);
    return this.chosen ? [...others, this.chosen] : others;
  }

  // Entries of the legend: a name, a colour and a dash.
  legend() {
    const own = this.series.filter((one) => !one.pin), named = own.length <= MOST_KEYS ? own : this.chosen ? [this.chosen] : [];
    const theories = ["exact", "limit"].flatMap((name) => {
      const owner = own.find((one) => one[name]);
      return owner ? [[COLUMNS[name], "#222", dashOf(owner, name)]] : [];
    });
    return [...named.map((one) => [one.name, one.colour, "none"]), ...theories];
  }

  draw() {
    if (!this.series) return;
    const sample = (colour, dash) => shape("svg", {width: 24, height: 10}, stroke("M0 5H20", colour, dash, dash === "none" ? 3 : 1.3));
    this.keys.replaceChildren(...this.legend().map(([name, colour, dash]) => tag("span", {}, sample(colour, dash), name)));
    this.plot.replaceChildren(this.axes(this.plot.clientWidth || 600, 260));
    this.cursor = this.plot.firstChild.appendChild(shape("path", {stroke: "#222"}));
    this.read(this.reading);
  }

  axes(width, height) {
    const drawn = this.drawn(), banded = (one) => one.low && (this.banded || one === this.chosen);
    let low = Infinity, high = -Infinity;
    for (const one of drawn) {
      for (const name of ["mean", "exact", "limit", ...(banded(one) ? ["low", "high"] : [])]) {
        for (const y of one[name] ?? []) if (y !== null) [low, high] = [Math.min(low, y), Math.max(high, y)];
      }
    }
    if (/^(share|chance)/.test(this.label) && high - low > 0.3) [low, high] = [0, Math.max(high, 1)];
    if (low > high) [low, high] = [0, 1];
    const pad = high - low > 1e-9 * Math.abs(high) ? (high - low) * 0.04 : Math.abs(high) * 0.1 || 1;
    [low, high] = [low - pad, high + pad];
    const left = 64, right = width - 14, top = 8, bottom = height - 40, last = this.generations.at(-1) || 1;
    const X = (t) => +(left + t / last * (right - left)).toFixed(1);
    const Y = (y) => +(bottom - (y - low) / (high - low) * (bottom - top)).toFixed(1);
    const path = (one, name) => one[name].map((y, i) => y === null ? "" : `${(one[name][i - 1] ?? null) === null ? "M" : "L"}${X(one.x[i])} ${Y(y)}`).join("");
    const text = (x, y, words, more = {}) => shape("text", {x, y, "text-anchor": "middle", ...more}, words);
    const layers = drawn.map((one, rank) => {
      const known = one.x.map((_, i) => i).filter((i) => (one.low?.[i] ?? null) !== null);
      const outline = [...known.map((i) => `${X(one.x[i])},${Y(one.low[i])}`), ...known.toReversed().map((i) => `${X(one.x[i])},${Y(one.high[i])}`)];
      // Each line is thinner than the one beneath it, so that both show where they coincide.
      const thickness = this.banded || one === this.chosen ? 2.6 : 1.4 + 4.5 * (1 - (rank + 1) / drawn.length) * (drawn.length <= MOST_KEYS);
      // Until there is a simulation, theory wears the series' colour.
      const ink = one.mean.some((y) => y !== null) ? "#222" : one.colour, end = one.mean.at(-1) ?? (one.exact ?? one.limit)?.at(-1);
      return shape("g", {opacity: one.pin ? 0.4 : this.chosen && one !== this.chosen ? 0.2 : 1, "data-series": one.name},
        one.pin ? text(X(one.x.at(-1)) + 7, Y(end) + 4, String(one.pin)) : null,
        banded(one) ? shape("polygon", {points: outline.join(" "), fill: one.colour, opacity: 0.18}) : null,
        stroke(path(one, "mean"), one.colour === "#222222" ? "#777" : one.colour, "none", thickness),
        ["exact", "limit"].filter((name) => one[name]).map((name) => stroke(path(one, name), ink, dashOf(one, name), 1.1)));
    });
    if (width === (this.plot.clientWidth || 600)) this.scale = {X, left, right, top, bottom, last};
    return shape("svg", {width, height, "font-size": 12, "font-family": "sans-serif"},
      ticks(low, high, 5).map((y) => [stroke(`M${left} ${Y(y)}H${right}`, "#eee"), text(left - 6, Y(y) + 4, short(y, 6), {"text-anchor": "end"})]),
      ticks(0, last, Math.max(width / 110, 3), true).map((t) => [stroke(`M${X(t)} ${bottom}v4`, "#555"), text(X(t), bottom + 17, short(t, 6))]),
      (this.chosen?.changes ?? this.changes).map((t) => [stroke(`M${X(t)} ${top}V${bottom}`, "#999"), text(X(t) + 4, top + 12, "change", {"text-anchor": "start", fill: "#555"})]),
      this.marker === null ? null : stroke(`M${X(this.marker)} ${top}V${bottom}`, "#bbb", "2 2"),
      stroke(`M${left} ${top}V${bottom}H${right}`, "#555"), layers, text((left + right) / 2, height - 4, "generation"),
      text(0, 0, this.label.length > 36 ? `${this.label.slice(0, 35)}…` : this.label, {transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`}));
  }

  point(event) {
    const {left, right, last} = this.scale, x = event.clientX - this.plot.getBoundingClientRect().left;
    const wanted = (x - left) / (right - left) * last;
    this.read(this.generations.reduce((a, b) => Math.abs(b - wanted) < Math.abs(a - wanted) ? b : a));
  }

  press(event) {
    const place = this.generations.indexOf(this.reading), last = this.generations.length - 1;
    const next = {ArrowRight: place + 1, ArrowLeft: place - 1, Home: 0, End: last}[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.read(this.generations[Math.min(Math.max(next, 0), last)]);
  }

  read(t) {
    this.reading = t;
    const {X, left, right, top, bottom} = this.scale;
    this.cursor.setAttribute("d", t === null ? "" : `M${X(t)} ${top}V${bottom}`);
    if (t === null) return this.readout.replaceChildren();
    const listed = this.chosen ? [this.chosen] : this.series.slice(0, MOST_KEYS);
    const lines = listed.map((one) => {
      const value = (name) => one[name]?.[placeAt(one, t)] ?? null;
      const theories = ["exact", "limit"].filter((name) => value(name) !== null).map((name) => `, ${COLUMNS[name]} ${short(value(name))}`);
      return tag("div", {}, dot(one.colour), `${one.name}: ${short(value("mean")) || "no value"}${theories.join("")}`);
    });
    const more = this.chosen ? 0 : this.series.length - listed.length;
    this.readout.replaceChildren(tag("b", {}, `generation ${t}`), ...lines, more ? `and ${more} more` : "");
    const side = X(t) > (left + right) / 2 ? `left: ${left + 6}px` : "right: 6px";
    this.readout.setAttribute("style", `top: ${this.plot.offsetTop}px; ${side}`);
  }

  rows() {
    const names = Object.keys(COLUMNS);
    const own = (one) => one.x.map((t, i) => [this.label, one.name, t, ...names.map((name) => one[name]?.[i])]);
    return [["measure", "series", "generation", ...Object.values(COLUMNS)], ...this.series.flatMap(own)];
  }

  // The chart on its own, with its title and legend.
  figure() {
    const title = wrapped(this.title, 80), entries = this.legend(), top = 12 + 20 * title.length, below = top + 350;
    const height = below + 18 * entries.length + 8, inner = this.axes(721, 330);
    inner.setAttribute("y", top);
    return shape("svg", {width: 721, height, "font-size": 12, "font-family": "sans-serif"},
      shape("rect", {width: 721, height, fill: "white"}),
      title.map((line, i) => shape("text", {x: 8, y: 22 + 20 * i, "font-size": 15}, line)), inner,
      entries.map(([name, colour, dash], i) => [stroke(`M64 ${below + 18 * i}h24`, colour, dash, dash === "none" ? 3 : 1.3),
        shape("text", {x: 94, y: below + 18 * i + 4}, name)]));
  }
}

function stroke(d, colour, dash = "none", width = 1) {
  return shape("path", {d, fill: "none", stroke: colour, "stroke-dasharray": dash, "stroke-width": width});
}
