// Fills report.html with its charts and learners, and makes its buttons work.

const data = JSON.parse(byId("data").textContent);

for (const box of document.querySelectorAll(".scrolls")) stackWhenTooWide(box);
if (data.sweep) showSweep(byId("charts"), data.title, data.sweep);
for (const chart of data.charts ?? []) new LineChart(byId("charts"), data.title).show(chart);
if (data.learners) {
  Replicate.unpack(data.learners).then((replicate) => {
    window.populationView = new PopulationView(byId("learners"), data.title, replicate);
  });
}

if (data.sweep) {
  // One measure may have a theory that another lacks, so the caption follows the list of measures.
  const measureList = byId("charts").querySelector("select");
  const showCaption = () => {
    byId("caption").textContent = data.sweep.measures[measureList.selectedIndex].theory;
  };
  measureList.addEventListener("change", showCaption);
  showCaption();
}

byId("scenario").onclick = () => downloadText("scenario.toml", data.scenario);
byId("methods").onclick = () => downloadText("methods.md", data.methods);
for (const saveButton of document.querySelectorAll("[data-picture]")) {
  const image = saveButton.parentNode.previousElementSibling;
  saveButton.onclick = () => download(`${saveButton.dataset.picture}.png`, image.src);
}
