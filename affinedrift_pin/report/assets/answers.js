// What a panel says before its plots: a sentence, a table and a flow diagram.

function answerNodes({ answer, table, otherTable, flow }) {
  const tables = [table, otherTable].filter(Boolean).map(tableNode);
  return [answer ? sentence("p", "answer", answer) : "", element("div", { className: "figures" }, ...tables, flow?.length ? flowDiagram(flow) : "")];
}

/** Numbers follow the unit of speed where their column's heading, or their row's name, ends in "(m/s)". */
function tableNode({ headings, rows, caption, links = [] }) {
  const isSpeed = (text = "") => text.endsWith("(m/s)");
  const title = (text, tag = "th") => speeds.follow(element(tag), () => (isSpeed(text) ? text.replace("(m/s)", `(${speeds.unit})`) : text));
  const row = ([name, ...cells], index) => {
    const head = links[index] ? element("th", {}, Object.assign(title(name, "a"), { href: links[index] })) : title(name);
    const cell = (text, k) => {
      const converts = isSpeed(headings[k + 1]) || (isSpeed(name) && !["n", "p"].includes(headings[k + 1]));
      return speeds.follow(element("td"), () => (converts ? text.replace(/(?<!= )(?<![\d.])[-+]?\d+(\.\d+)?(e[-+]\d+)?/g, (number) => speeds.converted(number)) : text));
    };
    return element("tr", {}, head, ...cells.map(cell));
  };
  const head = element("thead", {}, element("tr", {}, ...headings.map((text) => title(text))));
  return element("table", {}, caption ? element("caption", {}, caption) : "", head, element("tbody", {}, ...rows.map(row)));
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** The parts from the ground downwards, joined by bands as wide as the energy that passes. */
function flowDiagram(passages) {
  const [COLUMN, ROW, WIDEST] = [200, 56, 26];
  const depths = new Map(passages.flatMap(({ start, end }) => [[start, 0], [end, 0]]));
  // A part lies below all that feed it. No chain is longer than the list, which also ends the search round a loop.
  for (const _ of passages) {
    for (const { start, end } of passages) depths.set(end, Math.min(passages.length, Math.max(depths.get(end), depths.get(start) + 1)));
  }
  const levels = Map.groupBy(depths.keys(), (name) => depths.get(name));
  const width = COLUMN * Math.max(1.6, ...[...levels.values()].map((names) => names.length));
  const place = (name) => {
    const level = levels.get(depths.get(name));
    return [width / 2 + COLUMN * (level.indexOf(name) - (level.length - 1) / 2), 14 + ROW * (depths.get(name))];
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
  const viewBox = `0 0 ${width} ${ROW * Math.max(...levels.keys()) + 28}`;
  return shape("svg", { viewBox, width, class: "flow", role: "img", "aria-label": "Energy flow" }, ...bands, ...parts, ...labels);
}
