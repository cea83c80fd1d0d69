// Saving a plot as it is shown, with all that a reader needs who sees it without the page.

function fileName(...parts) {
  return parts.filter(Boolean).map((part) => part.replace(/[^\p{L}\p{N}.]+/gu, "-").replace(/^[-.]+|-$/g, "").slice(0, 60)).join("_");
}

/** Plotly reads tags in labels. */
const plainText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const wrapped = (text, width) => (text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "g")) ?? []).map(plainText);

/** Plotly cuts a legend that is taller than its picture, so the picture grows to hold it. */
function savePlot(chart, format) {
  const { panel, plot, graph } = chart;
  const lines = chart.lines();
  const [data, layout] = [chart.traces(lines), chart.layout(lines)];
  for (const axis of ["xaxis", "yaxis"]) Object.assign(layout[axis], { range: [...graph._fullLayout[axis].range], autorange: false });
  const SYMBOLS = { "▼": "triangle-down", "△": "triangle-up-open", "■": "square" };
  for (const [label, { symbol, colour }] of chart.keys) {
    data.push({ name: plainText(label), x: [null], y: [null], mode: "markers", marker: { symbol: SYMBOLS[symbol], color: colour } });
  }
  const named = data.filter((trace) => trace.showlegend !== false);
  const heading = wrapped(`${panel.title} · ${plot.label}`, 85).map((line) => `<b>${line}</b>`);
  const origin = wrapped(view.other ? view.subtitle : view.title, 120).map((line) => `<span style="font-size:12px">${line}</span>`);
  const top = 56 + 21 * (heading.length + origin.length);
  Object.assign(layout, {
    title: { text: [...heading, ...origin].join("<br>"), x: 0.02, y: 1, yanchor: "top", pad: { t: 26 }, font: { size: 16 } },
    font: { family: "Helvetica, Arial, sans-serif", size: 13 },
    showlegend: named.length > 0,
    margin: { l: 70, r: 20, t: top, b: 56 },
  });
  const span = chart.isZoomed ? layout.xaxis.range.map((x) => x.toFixed(3)).join(" to ") : "";
  return plotly().downloadImage({ data, layout }, {
    format,
    width: 820 + 8 * Math.max(0, ...named.map(({ name }) => name.length)),
    height: top + 70 + Math.max(380, 23 * (panel.x === "names" ? data[0].y.length : named.length)),
    scale: format === "png" ? 3 : 1,
    filename: fileName(view.title, panel.key, plot.label, span),
  });
}
