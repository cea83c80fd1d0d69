// The view's data, and small helpers. Users' names only ever enter the page as text nodes.

const view = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  // After Back, a browser would restore a menu's choice without telling its plot.
  if (["select", "input"].includes(tag)) node.setAttribute("autocomplete", "off");
  node.append(...children);
  return node;
}

function swatch(colour, dash = "solid") {
  const node = element("span", { className: "swatch" });
  node.style.borderTopColor = colour;
  node.style.borderTopStyle = { solid: "solid", dot: "dotted" }[dash] ?? "dashed";
  return node;
}

function checkbox(id, label, checked, onChange) {
  const input = element("input", { type: "checkbox", id, checked, onchange: () => onChange(input.checked) });
  return element("label", {}, input, ` ${label}`);
}

function bytes(base64) {
  const text = atob(base64);
  const result = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) result[i] = text.charCodeAt(i);
  return result;
}

/** A packed array's numbers, decoded on first use. */
function numbers(entry) {
  if (!entry.values) {
    const raw = new (entry.dtype === "<f8" ? Float64Array : Float32Array)(bytes(entry.data).buffer);
    entry.values = entry.offset === undefined ? raw : Float64Array.from(raw, (x) => x + entry.offset);
  }
  return entry.values;
}

/** Where a time falls among samples: the rows on either side, and how far it is between them. */
function locate(times, time) {
  let [low, high] = [0, times.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle;
    else high = middle;
  }
  const share = high > low ? (time - times[low]) / (times[high] - times[low]) : 0;
  return { low, high, share: Math.min(1, Math.max(0, share)) };
}

/** Item `index` of a packed array (rows, items, width), interpolated at a located time. */
function sample(entry, at, index = 0) {
  const values = numbers(entry);
  const width = entry.shape.length > 1 ? entry.shape.at(-1) : 1;
  const stride = values.length / entry.shape[0];
  return Array.from({ length: width }, (_, k) => {
    const [before, after] = [at.low, at.high].map((row) => values[row * stride + index * width + k]);
    return at.share === 0 ? before : at.share === 1 ? after : before + at.share * (after - before);
  });
}

/** Three significant digits, as numbers.py writes them. */
function rounded(value) {
  const size = Math.abs(value);
  return size < 10 ? String(Number(value.toPrecision(3))) : value.toFixed(size >= 100 ? 0 : 1);
}

/** So many decimals. A number that rounds to zero has no minus sign. */
function fixed(value, decimals) {
  return value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
}

/** The nearest of 1, 2, 5, 10, 20 and so on. */
function roundScale(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return Number((power * [1, 2, 5, 10].find((step) => value / power < 1.5 * step)).toPrecision(1));
}
