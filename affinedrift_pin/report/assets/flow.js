// The diagram of an energy flow.

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The parts from the ground downwards, joined by bands as wide as the energy that passes. */
function flowDiagram(passages) {
  const [COLUMN, ROW, WIDEST, PILL] = [225, 78, 24, 180];
  const depths = new Map(passages.flatMap(({ start, end }) => [[start, 0], [end, 0]]));
  // A part lies below all that feed it. No chain is longer than the list, which also ends the search round a loop.
  for (const _ of passages) {
    for (const { start, end } of passages) {
      depths.set(end, Math.min(passages.length, Math.max(depths.get(end), depths.get(start) + 1)));
    }
  }
  const levels = Map.groupBy(depths.keys(), (name) => depths.get(name));
  const width = COLUMN * Math.max(...[...levels.values()].map((names) => names.length));
  const middle = (width - COLUMN) / 2 + WIDEST;
  /** Where a part's bands meet it, which is near its left end, so that their labels fit beside them. */
  const place = (name) => {
    const level = levels.get(depths.get(name));
    return [middle + COLUMN * (level.indexOf(name) - (level.length - 1) / 2), 14 + ROW * depths.get(name)];
  };
  const largest = Math.max(1e-9, ...passages.map(({ passed }) => Math.abs(passed)));
  const joules = (value) => `${fixed(Math.abs(value), largest >= 100 ? 0 : largest >= 1 ? 2 : 4)} J`;
  const joints = passages.map(({ name, start, end, passed, added }) => {
    const [[x0, y0], [x1, y1]] = [place(start), place(end)];
    // A band bends beside its inner end, and runs straight past its label.
    const fansOut = Math.abs(x1 - middle) >= Math.abs(x0 - middle);
    const [top, bottom] = fansOut ? [y0, y0 + 0.45 * ROW] : [y1 - 0.45 * ROW, y1];
    const bend = `C${x0} ${(top + bottom) / 2} ${x1} ${(top + bottom) / 2} ${x1} ${bottom}`;
    const band = shape("path", {
      d: `M${x0} ${y0} V${top} ${bend} V${y1}`,
      class: passed < 0 ? "band back" : "band",
      "stroke-width": 1.5 + (WIDEST * Math.abs(passed)) / largest,
    });
    const [x, y] = fansOut ? [x1, y1 - 28] : [x0, y0 + 23];
    const line = (text, dy, kind) => shape("text", { x: x + WIDEST / 2 + 5, y: y + dy, class: kind }, text);
    const verb = added < 0 ? "absorbs" : "adds";
    return shape("g", {}, band, line(`${passed < 0 ? "↑" : "↓"} ${joules(passed)} passed on`, 0, ""), line(`${name} ${verb} ${joules(added)}`, 13, verb));
  });
  const parts = [...depths.keys()].map((name) => {
    const [x, y] = place(name);
    const pill = shape("rect", { x: x - WIDEST + 2, y: y - 10, width: PILL, height: 20, rx: 10 });
    return shape("g", {}, pill, shape("text", { x: x - 10, y: y + 4, class: "part" }, name));
  });
  const viewBox = `0 0 ${width + WIDEST} ${ROW * Math.max(...levels.keys()) + 28}`;
  return shape("svg", { viewBox, width: width + WIDEST, class: "flow", role: "img", "aria-label": "Energy flow" }, ...joints, ...parts);
}
