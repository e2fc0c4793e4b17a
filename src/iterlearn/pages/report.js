// Puts the parts on the page.
const data = JSON.parse(document.getElementById("data").textContent), part = (id) => document.getElementById(id);
if (data.sweep) showSweep(part("charts"), data.title, data.sweep);
for (const chart of data.charts ?? []) new LineChart(part("charts"), data.title).show(chart);
if (data.learners) Replicate.of(data.learners).then((replicate) => { window.stage = new Stage(part("learners"), data.title, replicate); });
part("scenario").onclick = () => save("scenario.toml", new TextEncoder().encode(data.scenario));
part("methods").onclick = () => save("methods.md", new TextEncoder().encode(data.methods));
for (const each of document.querySelectorAll("[data-picture]")) {
  each.onclick = () => save(`${each.dataset.picture}.png`, each.parentNode.previousElementSibling.src);
}
