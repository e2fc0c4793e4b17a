// A sweep: every setting's line, of which one can be singled out, and a table of any generation.
function showSweep(parent, title, sweep) {
  const generations = [...new Set(sweep.measures[0].series.flatMap((one) => one.x))].sort((a, b) => a - b);
  let measure = sweep.measures[0], point = -1, generation = generations.at(-1);
  const settings = chooser("setting", ["all", ...sweep.values.map((values) => values.map((x, i) => `${sweep.keys[i]}: ${x}`).join("; "))],
    (index) => update(point = index - 1));
  const note = tag("p", {class: "quiet", id: "coinciding"}), body = tag("tbody");
  parent.append(tag("div", {class: "controls"},
    chooser("measure", sweep.measures.map((one) => one.label), (index) => update(measure = sweep.measures[index])), settings));
  const chart = new LineChart(parent, title, false);
  const headings = [...sweep.keys, "mean", "95% interval of the mean", COLUMNS.exact, COLUMNS.limit];
  parent.append(note,
    tag("div", {class: "controls"}, slider(generations, generations.length - 1, (place) => update(generation = generations[place]))),
    tag("div", {class: "scrolls", tabindex: 0, role: "region", "aria-label": "Each setting in that generation"},
      tag("table", {id: "settings"}, tag("thead", {}, tag("tr", {}, headings.map((name) => tag("th", {}, name)))), body)));

  function coinciding() {
    const alike = Map.groupBy(measure.series, (one) => String(one.mean));
    const groups = [...alike.values()].filter((group) => group.length > 1);
    const named = (group) => `${group.slice(0, 4).map((one) => `“${one.name}”`).join(" and ")}${group.length > 4 ? ` and ${group.length - 4} more` : ""} coincide.`;
    return groups.slice(0, 4).map(named).join(" ") + (groups.length > 4 ? " So do others." : "");
  }

  function row(one) {
    const reached = one.x.at(-1) >= generation, value = (name) => reached ? short(one[name]?.[placeAt(one, generation)]) : "";
    const cells = [...sweep.values[one.point], value("mean"), value("low") && `${value("low")} to ${value("high")}`, value("exact"), value("limit")];
    return tag("tr", {class: one.point === point ? "chosen" : "", onclick: () => update(point = one.point === point ? -1 : one.point)},
      cells.map((cell) => tag("td", {}, cell)));
  }

  function update() {
    settings.select.selectedIndex = point + 1;
    const [first] = measure.series, common = measure.series.every((one) => String(one.changes) === String(first.changes));
    Object.assign(chart, {chosen: measure.series.find((one) => one.point === point) ?? null, marker: generation});
    chart.show({...measure, changes: common ? first.changes : []});
    const thinned = measure.series.length > MOST_LINES ? `Up to ${MOST_LINES} lines are drawn, with any that you choose.` : "";
    note.textContent = ["Lines are means over replicates.", coinciding(), thinned, sweep.note].join(" ");
    body.replaceChildren(...measure.series.map(row));
  }
  update();
}
