// Shows a sweep: a line for each setting, one of which can be chosen, and a table by generation.

const NO_POINT = -1;

/** Return sentences that name the series whose means are identical, since one hides the others. */
function describeCoinciding(allSeries) {
  const byMeans = Map.groupBy(allSeries, (series) => String(series.mean));
  const groups = [...byMeans.values()].filter((group) => group.length > 1);
  const sentences = groups.slice(0, 4).map((group) => {
    const names = group.slice(0, 4).map((series) => `“${series.name}”`);
    if (group.length > 4) names.push(`${group.length - 4} more`);
    return `${names.join(" and ")} coincide.`;
  });
  if (groups.length > 4) sentences.push("So do others.");
  return sentences.join(" ");
}

/** Add the controls, chart and table of a sweep to `parent`. `sweep` comes from charts.py. */
function showSweep(parent, title, sweep) {
  const generations = generationsOf(sweep.measures[0].series);
  const chosen = { measure: sweep.measures[0], point: NO_POINT, generation: generations.at(-1) };
  const choose = (change) => {
    Object.assign(chosen, change);
    draw();
  };

  const measureNames = sweep.measures.map((measure) => measure.label);
  const measureList = dropdown("measure", measureNames, (index) =>
    choose({ measure: sweep.measures[index] }),
  );
  const settingNames = sweep.values.map((values) =>
    values.map((value, i) => `${sweep.keys[i]}: ${value}`).join("; "),
  );
  const settingList = dropdown("setting", ["all", ...settingNames], (index) =>
    choose({ point: index - 1 }),
  );
  parent.append(html("div", { class: "controls" }, measureList, settingList));

  const chart = new LineChart(parent, title, false);
  const note = html("p", { class: "quiet", id: "coinciding" });
  const slider = generationSlider(generations, generations.length - 1, (index) =>
    choose({ generation: generations[index] }),
  );
  const table = html("table", { id: "settings" });
  parent.append(
    note,
    html("div", { class: "controls" }, slider),
    scrollingBox("Each setting in that generation", table),
  );

  /** Create one setting's row, with the numbers of these `columns`. "low" stands for the band. */
  function settingRow(series, columns) {
    const { valueIn, when, whyNone } = readingAt(series, chosen.generation);
    const textOf = (column) => formatNumber(valueIn(column));
    const texts = {
      mean: (textOf("mean") || whyNone) + when,
      low: textOf("low") && `${textOf("low")} to ${textOf("high")}`,
      exact: textOf("exact"),
      limit: textOf("limit"),
    };
    const [first, ...others] = sweep.values[series.point];
    const cells = [[colourDot(series.colour), first], ...others, ...columns.map((c) => texts[c])];
    const isChosen = series.point === chosen.point;
    const onclick = () => choose({ point: isChosen ? NO_POINT : series.point });
    return tableRow("td", cells, { class: isChosen ? "chosen" : "", onclick });
  }

  /** Write a row for each setting, and leave out the columns that no setting has. */
  function drawTable(allSeries) {
    const mean = sweep.hasOneReplicate ? "value" : "mean";
    const titles = { ...COLUMN_TITLES, mean, low: "95% interval of the mean" };
    const columns = ["mean", "low", ...THEORIES].filter((column) =>
      allSeries.some((series) => series[column]),
    );
    const headings = [...sweep.keys, ...columns.map((column) => titles[column])];
    const rows = allSeries.map((series) => settingRow(series, columns));
    table.replaceChildren(html("thead", {}, tableRow("th", headings)), html("tbody", {}, rows));
  }

  function draw() {
    const { measure, point, generation } = chosen;
    settingList.select.selectedIndex = point + 1;
    const { changes } = measure.series[0];
    const allChangeAlike = measure.series.every(
      (series) => String(series.changes) === String(changes),
    );
    chart.chosenSeries = measure.series.find((series) => series.point === point) ?? null;
    chart.markedGeneration = generation;
    chart.show({ ...measure, changes: allChangeAlike ? changes : [] });
    const limitNote =
      measure.series.length > MAX_LINES
        ? `Up to ${MAX_LINES} lines are drawn, with any that you choose.`
        : "";
    note.textContent = [
      sweep.hasOneReplicate ? "Each line is one replicate." : "Lines are means over replicates.",
      describeCoinciding(measure.series),
      limitNote,
      sweep.note,
    ].join(" ");
    drawTable(measure.series);
  }

  draw();
}
