// Shows what the explorer's server reports: theory, then ever more replicates, and one population.
const part = (id) => document.getElementById(id);
const shown = {about: null, charts: [], pins: [], pinned: 0, views: new Map(), stage: null, replicate: null};
const titleOf = ({title, changes}) => changes.length ? `${title} (but with ${changes.join(", ")})` : title;

function drawCharts() {
  const views = new Map();
  for (const chart of shown.charts) {
    const view = shown.views.get(chart.label) ?? new LineChart(part("charts"), "");
    const pinned = shown.pins.flatMap(({number, charts}) => (charts.find((each) => each.label === chart.label)?.series ?? [])
      .map((one) => ({...one, name: `${one.name}, pin ${number}`, pin: number, low: null, high: null})));
    view.title = titleOf(shown.about);
    view.show({...chart, series: [...chart.series, ...pinned]});
    views.set(chart.label, view);
  }
  if (String([...views.keys()]) !== String([...shown.views.keys()])) part("charts").replaceChildren(...[...views.values()].map((view) => view.box));
  shown.views = views;
}

function drawPins() {
  const unpin = (pin) => { shown.pins.splice(shown.pins.indexOf(pin), 1); drawPins(); part("pin").focus(); };
  part("pins").replaceChildren(...shown.pins.map((pin) => tag("span", {},
    `Pin ${pin.number}: ${pin.words} `, button("remove", () => unpin(pin), {class: "link", "aria-label": `remove pin ${pin.number}`}))));
  drawCharts();
}

async function drawPopulation(learners) {
  shown.replicate = learners;
  const replicate = typeof learners === "string" ? null : await Replicate.of(learners);
  if (shown.replicate !== learners) return;  // a later one came meanwhile
  shown.stage?.pause();
  part("learners").replaceChildren(replicate ? "" : tag("p", {class: "quiet"}, learners));
  part("learners").classList.remove("stale");
  shown.stage = replicate && new Stage(part("learners"), titleOf(shown.about), replicate);
  if (!matchMedia("(prefers-reduced-motion)").matches) shown.stage?.start();
}

function say(text, state) {
  Object.assign(part("status"), {textContent: text, className: state === "refused" ? "fails" : "quiet"}).dataset.state = state;
}

// Bokeh gives a slider's handle no name for a screen reader.
function nameSliders() {
  for (const view of Bokeh.index.all_views()) {
    view.shadow_el?.querySelector("[role=slider]")?.setAttribute("aria-label", view.model.title);
  }
}

function receive(text) {
  const report = JSON.parse(text);
  if (report.learners || report.problem) nameSliders();
  if (report.busy) say("Working…", "busy");
  if (report.about) {
    shown.about = report.about;
    part("title").textContent = document.title = report.about.title;
    part("changes").textContent = report.about.changes.length ? `But with ${report.about.changes.join(", ")}.` : "";
    part("pin").disabled = part("scenario").disabled = false;
    part("learners").classList.add("stale");
    shown.stage?.pause();
  }
  if (report.charts) {
    Object.assign(shown, {charts: report.charts, total: report.total});
    drawCharts();
    part("theory").textContent = report.meaning;
    say(`Simulated ${short(report.replicates, 9)} of ${short(report.total, 9)} replicates${report.replicates < report.total ? "" : ", and finishing the population and the theory"}…`, report.replicates ? "simulating" : "theory");
  }
  if (report.learners) drawPopulation(report.learners);
  if (report.finished) say(`Done: ${short(shown.total, 9)} replicate${shown.total > 1 ? "s" : ""}.`, "done");
  if (report.problem) say(shown.about ? "That setting is impossible, so the last good picture stays." : report.problem, "refused");
}

part("pin").onclick = () => {
  const {name, changes} = shown.about;
  shown.pins.push({number: ++shown.pinned, charts: shown.charts, words: [name, ...changes].join(", ")});
  drawPins();
};
part("scenario").onclick = () => save("scenario.toml", new TextEncoder().encode(shown.about.toml));
