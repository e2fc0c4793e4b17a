// What every part of the page uses. Users' text only ever becomes a text node or an attribute.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child !== null && child !== false) node.append(child);
  return node;
}
const tag = (name, attributes = {}, ...children) => fill(document.createElement(name), attributes, children);
const shape = (name, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const dot = (colour) => tag("i", {style: `background: ${colour}`});
const button = (text, onclick, attributes = {}) => tag("button", {type: "button", onclick, ...attributes}, text);

// Significant digits, so that a small number never reads as 0.
function short(x, digits = 4) {
  if (x === null || x === undefined) return "";
  if (x !== 0 && (Math.abs(x) < 1e-3 || Math.abs(x) >= 1e9)) return Number(x.toPrecision(digits)).toExponential();
  return Math.abs(x) >= 1e4 ? Math.round(x).toLocaleString("en") : String(Number(x.toPrecision(digits)));
}

function chooser(text, names, onchange) {
  const select = tag("select", {"aria-label": text, onchange: () => onchange(select.selectedIndex)},
    names.map((name) => tag("option", {}, name)));
  return Object.assign(tag("label", {}, text, select), {select});
}

// It steps through `generations`, and tells `oninput` the place among them.
function slider(generations, start, oninput) {
  const output = tag("output");
  const input = tag("input", {type: "range", min: 0, max: generations.length - 1, "aria-label": "generation",
    oninput: () => oninput(label.show(input.valueAsNumber))});
  const label = Object.assign(tag("label", {class: "slider"}, "generation", input, output), {
    show(place) {
      input.value = place;
      input.setAttribute("aria-valuetext", output.textContent = generations[place]);
      return place;
    },
  });
  label.show(start);
  return label;
}

function save(name, contents) {
  const address = contents.startsWith?.("data:") ? contents : URL.createObjectURL(new Blob([contents]));
  tag("a", {href: address, download: name}).click();
}

// With the mark that Excel needs, and no cell that a spreadsheet would run.
function csv(rows) {
  const cell = (x) => typeof x === "string" ? `"${x.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : x ?? "";
  return `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\n")}\n`;
}

function onResize(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth && node.clientWidth !== width) requestAnimationFrame(draw);
    width = node.clientWidth;
  }).observe(node);
}

function wrapped(text, columns) {
  const lines = [""];
  for (const word of text.split(" ")) {
    if (lines.at(-1) && lines.at(-1).length + word.length >= columns) lines.push("");
    lines[lines.length - 1] += (lines.at(-1) ? " " : "") + word;
  }
  return lines;
}
