// Shows what the explorer's server reports: theory, then ever more replicates, and one population.

const PIN_COLOURS = ["#7b3294", "#00695c", "#b2182b", "#1a237e", "#6d4c41", "#c51b7d"];
const CONNECTION_MILLISECONDS = 5000;
const SERVER_POLL_MILLISECONDS = 2000;

/** What the page is showing at present. */
const shown = {
  about: null, // the name, title and TOML of the controls' setting, and what the user has changed
  charts: [], // the data of each chart, which may still be that of an earlier setting
  chartTitle: "", // the title of the setting that the charts show
  views: new Map(), // each ChartWithPins, by its label
  pins: [], // the settings that the user keeps for comparison, each with its charts so far
  canPin: false,
  totalReplicates: 0,
  learners: null, // the latest recorded replicate, still packed, or why there is none
  populationView: null,
};
let requestsSent = 0;

/** Send a request to `_on_request` in session.py. Bokeh sends only changes, hence the number. */
function request(text) {
  requestsSent += 1;
  Bokeh.documents[0].get_model_by_name("channel").request = `${text}#${requestsSent}`;
}

function titleOf({ title, changes }) {
  return changes.length ? `${title} (but with ${changes.join(", ")})` : title;
}

/** Return a remark in brackets if a pin does not hold its setting's whole result, or else "". */
function pinRemark({ problem, replicates = 0, total }) {
  if (problem) return " (could not be run)";
  if (total === undefined) return " (not yet simulated)";
  return replicates < total ? ` (only ${replicates} of ${counted(total, "replicate")} so far)` : "";
}

function pinDescription(pin) {
  return [pin.name, ...pin.changes].join(", ") + pinRemark(pin);
}

/** Return the series of every pinned setting for the chart with this label, without their bands. */
function pinnedSeries(label) {
  return shown.pins.flatMap((pin) => {
    const allSeries = pin.charts?.find((chart) => chart.label === label)?.series ?? [];
    return allSeries.map((series) => ({
      ...series,
      name: `${series.name}, pin ${pin.number}${pinRemark(pin)}`,
      // Where a chart has several series, their colours must go on saying which is which.
      colour: allSeries.length > 1 ? series.colour : PIN_COLOURS[pin.number - 1],
      pin: pin.number,
      low: null,
      high: null,
    }));
  });
}

/** A chart that numbers each pinned curve along its length, and names the pins in its legend. */
class ChartWithPins extends LineChart {
  seriesSvg(series, index, count, scale) {
    const lines = super.seriesSvg(series, index, count, scale);
    if (!series.pin) return lines;
    // Each pin has its numbers at other generations, so they stay apart where curves coincide.
    const numbers = [0, 0.5].map((half) => {
      const i = Math.round((half + series.pin / 14) * (series.x.length - 1));
      const value = series.mean[i] ?? (series.exact ?? series.limit)?.[i] ?? null;
      if (value === null) return null;
      const [x, y] = [scale.toX(series.x[i]), scale.toY(value)];
      return [
        svg("circle", { cx: x, cy: y, r: 7, fill: "white", stroke: series.colour }),
        svgText(x, y + 4, String(series.pin), { "font-size": 11 }),
      ];
    });
    return svg("g", {}, lines, numbers);
  }

  legendEntries() {
    const pinEntries = shown.pins.flatMap((pin) => {
      const pinned = this.series.filter((series) => series.pin === pin.number);
      if (!pinned.length) return [];
      const colour = pinned.length > 1 ? "#bbb" : `${pinned[0].colour}66`;
      const lines = wrapText(`pin ${pin.number}: ${pinDescription(pin)}`, 90);
      return lines.map((name, i) => ({ name, colour: i ? "none" : colour, dash: "none" }));
    });
    return [...super.legendEntries(), ...pinEntries];
  }
}

function drawCharts() {
  const views = new Map();
  for (const chart of shown.charts) {
    const view = shown.views.get(chart.label) ?? new ChartWithPins(byId("charts"), "");
    view.title = shown.chartTitle;
    view.show({ ...chart, series: [...chart.series, ...pinnedSeries(chart.label)] });
    views.set(chart.label, view);
  }
  // Putting the same charts back would take the keyboard's focus away from them.
  const sameLabels = String([...views.keys()]) === String([...shown.views.keys()]);
  if (!sameLabels) byId("charts").replaceChildren(...[...views.values()].map((view) => view.box));
  shown.views = views;
}

/** Create a pin's entry in the list of pins, with a button that removes it. */
function pinEntry(number) {
  const remove = () => {
    request(`remove ${number}`);
    byId("pins").focus();
  };
  const attributes = { class: "link", "aria-label": `remove pin ${number}` };
  return html("span", { id: `pin-${number}` }, html("span"), button("remove", remove, attributes));
}

/** List the pinned settings. Their buttons stay in place while their replicates come in. */
function showPins({ pins, canPin }) {
  const numbersOf = (list) => list.map((pin) => pin.number);
  if (String(numbersOf(pins)) !== String(numbersOf(shown.pins))) {
    byId("pins").replaceChildren(...numbersOf(pins).map(pinEntry));
  }
  for (const pin of pins) {
    byId(`pin-${pin.number}`).firstChild.textContent = `Pin ${pin.number}: ${pinDescription(pin)} `;
  }
  Object.assign(shown, { pins, canPin });
}

/** Let a learner's details lie over the charts. A chain always has some, so it waits for a click. */
function floatDetails(view) {
  const details = view.table.parentElement;
  const close = () => {
    details.classList.toggle("floating", !view.isChain);
    view.choose(null);
    view.canvas.focus();
  };
  details.prepend(button("Close", close, { class: "link close" }));
  details.classList.toggle("floating", !view.isChain);
  view.canvas.addEventListener("click", () => details.classList.add("floating"));
}

/** Show and play a recorded replicate. If `learners` is text, it says why there is none. */
async function drawPopulation(learners) {
  shown.learners = learners;
  const replicate = typeof learners === "string" ? null : await Replicate.unpack(learners);
  if (shown.learners !== learners) return; // The setting changed while this was unpacked.
  byId("learners").replaceChildren(replicate ? "" : html("p", { class: "quiet" }, learners));
  byId("learners").classList.remove("stale");
  const view = replicate && new PopulationView(byId("learners"), titleOf(shown.about), replicate);
  shown.populationView = view;
  if (!view) return;
  floatDetails(view);
  if (!matchMedia("(prefers-reduced-motion)").matches) view.play();
}

/** Show what is going on, and enable the buttons that can be used in that state. */
function setStatus(text, state) {
  const statusLine = byId("status");
  const hasFailed = state === "refused" || state === "disconnected";
  statusLine.textContent = text;
  statusLine.className = hasFailed ? "fails" : "quiet";
  statusLine.dataset.state = state;
  enableButtons();
}

function enableButtons() {
  const { state } = byId("status").dataset;
  byId("scenario").disabled = !shown.about || state === "refused";
  byId("pin").disabled = !shown.canPin || state === "refused" || state === "disconnected";
}

/** Give each slider's handle a name for screen readers, which Bokeh does not do. */
function nameSliders() {
  for (const view of Bokeh.index.all_views()) {
    view.shadow_el?.querySelector("[role=slider]")?.setAttribute("aria-label", view.model.title);
  }
}

/** Fade the charts and the population, until those of the controls' setting replace them. */
function fadePictures() {
  byId("curves").classList.add("stale");
  byId("learners").classList.add("stale");
  shown.learners = null;
  shown.populationView?.pause();
}

/** Show the title of a setting on which the work has just started. */
function showSetting({ about, notice }) {
  shown.about = about;
  document.title = about.title;
  byId("title").textContent = about.title;
  byId("changes").textContent = about.changes.length ? `But with ${about.changes.join(", ")}.` : "";
  byId("notice").textContent = notice;
  fadePictures();
  setStatus("Working…", "busy");
}

/** Show the latest charts, and say how many of the replicates they hold. */
function showProgress({ charts, caption, replicates, total }) {
  shown.charts = charts;
  shown.totalReplicates = total;
  shown.chartTitle = titleOf(shown.about);
  byId("curves").classList.remove("stale");
  byId("theory").textContent = caption;
  const remaining = replicates < total ? "" : ", and finishing the population and the theory";
  const text = `Simulated ${formatNumber(replicates, 9)} of ${formatNumber(total, 9)} replicates${remaining}…`;
  setStatus(text, replicates ? "simulating" : "theory");
}

/** Say that a setting failed, and why, unless the reason is already shown beside a control. */
function showProblem({ problem, plugin, besideControl }) {
  const sentences = [
    plugin ? `The plug-in ${plugin} has an error.` : "That setting could not be run.",
    besideControl ? "" : problem,
    shown.charts.length && byId("curves").matches(".stale")
      ? "The faded picture is of an earlier setting."
      : "",
  ];
  setStatus(sentences.filter(Boolean).join(" "), "refused");
}

/** Update the page from one message in JSON. Bokeh calls this for each that session.py sends. */
function receive(json) {
  const update = JSON.parse(json);
  if (update.learners || update.problem) nameSliders();
  if (update.about) showSetting(update);
  if (update.pins) showPins(update);
  if (update.charts) showProgress(update);
  if (update.charts || update.pins) drawCharts();
  if (update.learners) drawPopulation(update.learners);
  if (update.finished) setStatus(`Done: ${counted(shown.totalReplicates, "replicate")}.`, "done");
  if (update.problem) showProblem(update);
  enableButtons();
  // Replacing the address adds nothing to the history, so Back leaves the explorer in one step.
  if (location.search !== `?${update.query}`) history.replaceState(null, "", `?${update.query}`);
}

/** Say that the server has gone, and reload when it answers. The address restores the setting. */
function awaitServer() {
  fadePictures();
  for (const id of ["controls", "pins"]) {
    byId(id).inert = true;
    byId(id).classList.add("stale");
  }
  const text = "The explorer has stopped. Start it again on the same port, and this page resumes.";
  setStatus(text, "disconnected");
  const poll = async () => {
    const answer = await fetch("favicon.ico", { cache: "no-store" }).catch(() => null);
    if (answer?.ok) location.reload();
    else setTimeout(poll, SERVER_POLL_MILLISECONDS);
  };
  setTimeout(poll, SERVER_POLL_MILLISECONDS);
}

byId("pin").onclick = () => request("pin");
byId("scenario").onclick = () => downloadText("scenario.toml", shown.about.toml);
// A browser may keep a page that the user has left, and Back then shows it without its connection.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// Bokeh tells the page nothing when its first connection fails, as it does with an expired token.
setTimeout(() => {
  if (!shown.about) setStatus("This page has not connected. If that lasts, reload it.", "busy");
}, CONNECTION_MILLISECONDS);
