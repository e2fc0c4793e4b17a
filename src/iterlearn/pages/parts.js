// Helpers that every other script uses. The scripts are joined into one, so they share their names.
// Users' text only ever becomes a text node or an attribute, and is never read as HTML.

const byId = (id) => document.getElementById(id);

/**
 * Give a node its attributes and children, and return it. An attribute such as `onclick` adds an
 * event listener. Children may be nested in arrays, and any that is null or false is skipped.
 */
function fillNode(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (child !== null && child !== false) node.append(child);
  }
  return node;
}

/** Create an HTML element with these attributes and children. */
function html(name, attributes = {}, ...children) {
  return fillNode(document.createElement(name), attributes, children);
}

/** Create an SVG element with these attributes and children. */
function svg(name, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  return fillNode(node, attributes, children);
}

/** Create the coloured dot that stands before a name in a legend. */
function colourDot(colour) {
  return html("i", { style: `background: ${colour}` });
}

function button(text, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, text);
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Format a number with significant digits. A very small or large one is like 5.85×10⁻⁴⁶. */
function formatNumber(value, digits = 4) {
  if (value === null || value === undefined) return "";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size && (size < 1e-4 || size >= 1e9) && Number.isFinite(size)) {
    const [factor, power] = rounded.toExponential().split(/e\+?/);
    return `${factor}×10${power.replace(/./g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻")}`;
  }
  return size >= 1e4 ? Math.round(value).toLocaleString("en") : String(rounded);
}

/**
 * Create a labelled drop-down list, which calls `onchange` with the index of the chosen name.
 * The label is returned, and its property `select` is the list itself.
 */
function dropdown(text, names, onchange) {
  const options = names.map((name) => html("option", {}, name));
  const select = html(
    "select",
    { "aria-label": text, onchange: () => onchange(select.selectedIndex) },
    options,
  );
  return Object.assign(html("label", {}, text, select), { select });
}

/**
 * Create a labelled slider over `generations`, which calls `oninput` with an index among them.
 * The label is returned, and its method `show(index)` moves the slider without that call.
 */
function generationSlider(generations, startIndex, oninput) {
  const output = html("output");
  const input = html("input", {
    type: "range",
    min: 0,
    max: generations.length - 1,
    "aria-label": "generation",
  });
  const show = (index) => {
    input.value = index;
    input.setAttribute("aria-valuetext", generations[index]);
    output.textContent = generations[index];
  };
  input.addEventListener("input", () => {
    show(input.valueAsNumber);
    oninput(input.valueAsNumber);
  });
  show(startIndex);
  return Object.assign(html("label", { class: "slider" }, "generation", input, output), { show });
}

/** Name a saved file after the run's title and what it holds, as in "drift-share-of-a.csv". */
function fileNameFor(title, subject, extension) {
  const wordsOf = (text) => truncate(text.toLowerCase(), 90).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return `${[title, subject].flatMap(wordsOf).join("-")}.${extension}`;
}

/** Have the browser download a file. Its `contents` are text, bytes or a data URL. */
function download(fileName, contents) {
  const isDataUrl = contents.startsWith?.("data:");
  const address = isDataUrl ? contents : URL.createObjectURL(new Blob([contents]));
  html("a", { href: address, download: fileName }).click();
}

/** Download a user's text. It is passed as bytes, so that it is never taken for a data URL. */
function downloadText(fileName, text) {
  download(fileName, new TextEncoder().encode(text));
}

/** Download an SVG element as a file. */
function downloadSvg(fileName, element) {
  download(fileName, new XMLSerializer().serializeToString(element));
}

/** Return rows as CSV text, with the byte-order mark that Excel needs to read it as UTF-8. */
function toCsv(rows) {
  const formatCell = (value) => {
    if (typeof value !== "string") return value ?? "";
    // A leading apostrophe stops a spreadsheet from running the text as a formula.
    const inert = value.replace(/^[=+\-@\t\r]/, "'$&");
    return `"${inert.replaceAll('"', '""')}"`;
  };
  const lines = rows.map((row) => row.map(formatCell).join(","));
  return `\ufeff${lines.join("\n")}\n`;
}

/** Call `draw` whenever the node's width changes while it is visible. */
function onResize(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth && node.clientWidth !== width) requestAnimationFrame(draw);
    width = node.clientWidth;
  }).observe(node);
}

/** Split text at its spaces into lines of about `columns` characters at most. */
function wrapText(text, columns) {
  const lines = [""];
  for (const word of text.split(" ")) {
    if (lines.at(-1) && lines.at(-1).length + word.length >= columns) lines.push("");
    lines[lines.length - 1] += (lines.at(-1) ? " " : "") + word;
  }
  return lines;
}

/** Cut text that is longer than `length` characters, and end it with an ellipsis. */
function truncate(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function distanceBetween(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Return the point that lies `distance` away from another, in the direction `angle`. */
function pointFrom({ x, y }, angle, distance) {
  return { x: x + distance * Math.cos(angle), y: y + distance * Math.sin(angle) };
}

/** Return the SVG path of a triangle that points in the direction `angle`, and ends at `tip`. */
function arrowheadPath(tip, angle, length, width) {
  const base = pointFrom(tip, angle, -length);
  const corners = [-1, 1].map((side) => pointFrom(base, angle + Math.PI / 2, (side * width) / 2));
  return `M${[tip, ...corners].map(({ x, y }) => `${x} ${y}`).join("L")}z`;
}

/** Create a table row with a cell for each of `contents`. The `tag` is "th" or "td". */
function tableRow(tag, contents, attributes = {}) {
  return html(
    "tr",
    attributes,
    contents.map((content) => html(tag, {}, content)),
  );
}

/**
 * Keep every number of the table in `box` in view on a narrow screen. Whenever the table is too
 * wide, each row is written as a paragraph, in which each value follows its column's heading.
 */
function stackWhenTooWide(box) {
  const fit = () => {
    const { scrollTop } = box;
    box.classList.remove("stacked");
    if (!matchMedia("(max-width: 700px)").matches || box.scrollWidth <= box.clientWidth) return;
    const [header, ...rows] = box.querySelector("table").rows;
    for (const cell of rows.flatMap((row) => [...row.cells])) {
      cell.dataset.heading = header.cells[cell.cellIndex].textContent;
    }
    box.classList.add("stacked");
    box.scrollTop = scrollTop;
  };
  onResize(box, fit);
  new MutationObserver(fit).observe(box, { childList: true, subtree: true });
}

/** Put a table in a named box, which can be scrolled by keyboard if the table is large. */
function scrollingBox(name, table) {
  const attributes = { class: "scrolls", tabindex: 0, role: "region", "aria-label": name };
  const box = html("div", attributes, table);
  stackWhenTooWide(box);
  return box;
}

/** Return at most `count` of the items, evenly spaced from the first to the last. */
function evenlySpaced(items, count) {
  if (items.length <= count) return items;
  const step = (items.length - 1) / (count - 1);
  return Array.from({ length: count }, (_, i) => items[Math.round(i * step)]);
}

/** Write a count with its noun, such as "1 item" or "2,000 items". */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
