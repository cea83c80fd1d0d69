// What a panel says before its plots: a sentence, a table and a flow diagram.

function answerNodes({ answer, table, flow }) {
  return [
    answer ? element("p", { className: "answer" }, answer) : "",
    element("div", { className: "figures" }, table ? tableNode(table) : "", flow?.length ? flowDiagram(flow) : ""),
  ];
}

function tableNode({ headings, rows }) {
  const row = (cells, tag) => element("tr", {}, ...cells.map((cell, k) => element(k ? tag : "th", {}, cell)));
  return element("table", {}, element("thead", {}, row(headings, "th")), element("tbody", {}, ...rows.map((cells) => row(cells, "td"))));
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The parts from the ground downwards, joined by bands as wide as the energy that passes. */
function flowDiagram(passages) {
  const [COLUMN, ROW, WIDEST] = [190, 62, 26];
  const depths = new Map([[passages[0].start, 0]]);
  for (const { start, end } of passages) depths.set(end, Math.max(depths.get(end) ?? 0, (depths.get(start) ?? 0) + 1));
  const levels = Map.groupBy(depths.keys(), (name) => depths.get(name));
  const width = COLUMN * Math.max(1.6, ...[...levels.values()].map((names) => names.length));
  const place = (name) => {
    const level = levels.get(depths.get(name) ?? 0);
    return [width / 2 + COLUMN * (level.indexOf(name) - (level.length - 1) / 2), 14 + ROW * (depths.get(name) ?? 0)];
  };
  const largest = Math.max(1e-9, ...passages.map(({ passed }) => Math.abs(passed)));
  const joules = (value) => `${Number(Math.abs(value).toPrecision(Math.abs(value) < 10 ? 2 : 3))} J`;
  const bands = passages.map(({ start, end, passed }) => {
    const [[x0, y0], [x1, y1]] = [place(start), place(end)];
    const d = `M${x0} ${y0} C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
    return shape("path", { d, class: passed < 0 ? "band back" : "band", "stroke-width": 1.5 + (WIDEST * Math.abs(passed)) / largest });
  });
  const labels = passages.map(({ name, start, end, passed, added }) => {
    const [[x0, y0], [x1, y1]] = [place(start), place(end)];
    const x = Math.abs(x0 - width / 2) > Math.abs(x1 - width / 2) ? x0 : x1;
    const line = (text, dy, kind) => shape("text", { x, y: (y0 + y1) / 2 + dy, class: kind }, text);
    const passes = Math.abs(passed) > 1e-3 * largest ? `${passed < 0 ? "↑" : "↓"} ${joules(passed)} passed on` : "";
    return shape("g", {}, line(passes, -3, ""), line(`${name} ${added < 0 ? "absorbs" : "adds"} ${joules(added)}`, passes ? 10 : 4, added < 0 ? "absorbs" : "adds"));
  });
  const parts = [...depths.keys()].map((name) => {
    const [x, y] = place(name);
    return shape("g", {}, shape("rect", { x: x - 84, y: y - 10, width: 168, height: 20, rx: 10 }), shape("text", { x, y: y + 4, class: "part" }, name));
  });
  const viewBox = `0 0 ${width} ${ROW * (levels.size - 1) + 28}`;
  return shape("svg", { viewBox, width, class: "flow", role: "img", "aria-label": "Energy flow" }, ...bands, ...parts, ...labels);
}
