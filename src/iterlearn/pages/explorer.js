// Shows what the explorer's server reports: theory, then ever more replicates, and one population.

/** What the page is showing at present. */
const shown = {
  about: null, // the scenario's name, title and TOML, and how it differs from the one opened
  charts: [], // the data of each chart
  views: new Map(), // each LineChart, by its label
  pins: [], // the charts of earlier settings that the user keeps for comparison
  lastPinNumber: 0,
  totalReplicates: 0,
  learners: null, // the latest recorded replicate, still packed, or why there is none
  populationView: null,
};

function titleOf({ title, changes }) {
  return changes.length ? `${title} (but with ${changes.join(", ")})` : title;
}

/** Return the series of every pinned setting for the chart with this label, without their bands. */
function pinnedSeries(label) {
  return shown.pins.flatMap(({ number, charts }) => {
    const allSeries = charts.find((chart) => chart.label === label)?.series ?? [];
    return allSeries.map((series) => ({
      ...series,
      name: `${series.name}, pin ${number}`,
      pin: number,
      low: null,
      high: null,
    }));
  });
}

function drawCharts() {
  const views = new Map();
  for (const chart of shown.charts) {
    const view = shown.views.get(chart.label) ?? new LineChart(byId("charts"), "");
    view.title = titleOf(shown.about);
    view.show({ ...chart, series: [...chart.series, ...pinnedSeries(chart.label)] });
    views.set(chart.label, view);
  }
  // Putting the same charts back would take the keyboard's focus away from them.
  const sameLabels = String([...views.keys()]) === String([...shown.views.keys()]);
  if (!sameLabels) byId("charts").replaceChildren(...[...views.values()].map((view) => view.box));
  shown.views = views;
}

/** List the pinned settings, each with a button that removes it, and redraw the charts. */
function drawPins() {
  const unpin = (pin) => {
    shown.pins.splice(shown.pins.indexOf(pin), 1);
    drawPins();
    byId("pin").focus();
  };
  const entries = shown.pins.map((pin) => {
    const remove = button("remove", () => unpin(pin), {
      class: "link",
      "aria-label": `remove pin ${pin.number}`,
    });
    return html("span", {}, `Pin ${pin.number}: ${pin.description} `, remove);
  });
  byId("pins").replaceChildren(...entries);
  drawCharts();
}

/** Show and play a recorded replicate. If `learners` is text, it says why there is none. */
async function drawPopulation(learners) {
  shown.learners = learners;
  const replicate = typeof learners === "string" ? null : await Replicate.unpack(learners);
  if (shown.learners !== learners) return; // A later replicate arrived while this was unpacked.
  shown.populationView?.pause();
  byId("learners").replaceChildren(replicate ? "" : html("p", { class: "quiet" }, learners));
  byId("learners").classList.remove("stale");
  shown.populationView =
    replicate && new PopulationView(byId("learners"), titleOf(shown.about), replicate);
  if (!matchMedia("(prefers-reduced-motion)").matches) shown.populationView?.play();
}

function setStatus(text, state) {
  const statusLine = byId("status");
  statusLine.textContent = text;
  statusLine.className = state === "refused" ? "fails" : "quiet";
  statusLine.dataset.state = state;
}

/** Give each slider's handle a name for screen readers, which Bokeh does not do. */
function nameSliders() {
  for (const view of Bokeh.index.all_views()) {
    view.shadow_el?.querySelector("[role=slider]")?.setAttribute("aria-label", view.model.title);
  }
}

/** Show the title of a new setting, and fade the old population until the new one arrives. */
function showSetting(about) {
  shown.about = about;
  document.title = about.title;
  byId("title").textContent = about.title;
  byId("changes").textContent = about.changes.length ? `But with ${about.changes.join(", ")}.` : "";
  byId("pin").disabled = false;
  byId("scenario").disabled = false;
  byId("learners").classList.add("stale");
  shown.populationView?.pause();
}

/** Show the latest charts, and say how many of the replicates they hold. */
function showProgress({ charts, caption, replicates, total }) {
  shown.charts = charts;
  shown.totalReplicates = total;
  drawCharts();
  byId("theory").textContent = caption;
  const remaining = replicates < total ? "" : ", and finishing the population and the theory";
  const text = `Simulated ${formatNumber(replicates, 9)} of ${formatNumber(total, 9)} replicates${remaining}…`;
  setStatus(text, replicates ? "simulating" : "theory");
}

/** Update the page from one message in JSON. Bokeh calls this for each that session.py sends. */
function receive(json) {
  const update = JSON.parse(json);
  if (update.learners || update.problem) nameSliders();
  if (update.busy) setStatus("Working…", "busy");
  if (update.about) showSetting(update.about);
  if (update.charts) showProgress(update);
  if (update.learners) drawPopulation(update.learners);
  if (update.finished) {
    const total = shown.totalReplicates;
    setStatus(`Done: ${formatNumber(total, 9)} replicate${total > 1 ? "s" : ""}.`, "done");
  }
  if (update.problem) {
    setStatus(
      shown.about ? "That setting is impossible, so the last good picture stays." : update.problem,
      "refused",
    );
  }
}

byId("pin").onclick = () => {
  const { name, changes } = shown.about;
  shown.lastPinNumber += 1;
  shown.pins.push({
    number: shown.lastPinNumber,
    charts: shown.charts,
    description: [name, ...changes].join(", "),
  });
  drawPins();
};
byId("scenario").onclick = () => downloadText("scenario.toml", shown.about.toml);
