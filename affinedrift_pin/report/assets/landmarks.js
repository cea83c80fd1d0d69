// What a plot over time shows besides its lines. Their names go above it or into its legend, never among the data.

const SHADE = "#e69f0038";
const markSymbol = (mark) => (mark.is_onset ? "▼" : "△");

/** The events, the changes of contact and the warnings' spans between two times, for Plotly and for a legend. */
function landmarks(first, last) {
  const [shapes, annotations, keys] = [[], [], new Map()];
  const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" };
  const above = { yref: "paper", y: 1, yanchor: "bottom", showarrow: false, borderpad: 0 };
  const isInside = (time) => time >= first - 1e-6 && time <= last + 1e-6;
  const marks = (view.marks ?? []).filter(({ time }) => isInside(time));
  for (const [name, x] of Object.entries(view.events).filter(([, time]) => isInside(time))) {
    shapes.push({ ...upright, type: "line", x0: x, x1: x, line: { color: "#aab1ba", width: 1 } });
    const xanchor = x > last - 0.03 * (last - first) ? "right" : x < first + 0.03 * (last - first) ? "left" : "center";
    annotations.push({ ...above, x, xanchor, yshift: marks.length ? 11 : 1, text: plainText(name), font: { color: "#59636e" } });
  }
  for (const mark of marks) {
    const [x, colour, symbol] = [mark.time, mark.colour, markSymbol(mark)];
    shapes.push({ ...upright, type: "line", x0: x, x1: x, line: { color: "#dde1e6", width: 1 } });
    annotations.push({ ...above, x, text: symbol, font: { color: colour, size: 9 } });
    keys.set(mark.label, { symbol, colour });
  }
  for (const { spans = [], label } of view.cautions) {
    for (const [start, end] of spans.filter(([start, end]) => start <= last && end >= first)) {
      // A warning about one instant still gets a width that can be seen.
      const line = { color: SHADE, width: end > start ? 0 : 6 };
      shapes.push({ ...upright, type: "rect", x0: start, x1: end, fillcolor: SHADE, line });
      keys.set(label, { symbol: "■", colour: "#f0d08a" });
    }
  }
  return { shapes, annotations, keys };
}
