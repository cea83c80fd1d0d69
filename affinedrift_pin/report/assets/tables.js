// Tables. One that is too wide for its place is stacked, with each row as a block, so that nothing is cut off.

const tableWidths = new ResizeObserver((entries) => {
  // A change of layout from within the observer would be reported as an error.
  requestAnimationFrame(() => {
    for (const { target } of entries) {
      target.classList.remove("stacked");
      target.classList.toggle("stacked", target.firstChild.offsetWidth > target.clientWidth);
    }
  });
});

function tableNode({ headings, rows, caption = "", links = [] }) {
  const row = ([name, ...cells], index) => {
    const link = links[index] && Object.assign(sentence("a", "", name), { href: links[index] });
    const data = cells.map((text, k) => {
      const cell = sentence("td", "", text);
      speeds.follow(() => (cell.dataset.heading = speeds.inText(headings[k + 1] ?? "")));
      return cell;
    });
    return element("tr", {}, link ? element("th", {}, link) : sentence("th", "", name), ...data);
  };
  const table = element(
    "table",
    {},
    element("caption", { hidden: !caption }, caption),
    element("thead", {}, element("tr", {}, ...headings.map((text) => sentence("th", "", text)))),
    element("tbody", {}, ...rows.map(row)),
  );
  const node = element("div", { className: "table" }, table);
  tableWidths.observe(node);
  return node;
}

/** A table that follows the clock. Its `show` takes the time, and that time in words. */
function cursorTable({ headings, rows, decimals, time, values }) {
  // The widest figure stands in at first, so that the table is laid out for all of them.
  const widest = numbers(values).reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0);
  const blank = (name, k) => [name, ...headings.slice(1).map(() => fixed(-widest, decimals[k]))];
  const node = tableNode({ headings, rows: rows.map(blank), caption: "At the cursor" });
  const table = node.firstChild;
  node.classList.add("at-cursor");
  node.show = (now, words) => {
    const at = locate(numbers(time), now);
    table.caption.textContent = `At the cursor, ${words}`;
    [...table.tBodies[0].rows].forEach((row, k) => {
      sample(values, at, k).forEach((value, column) => (row.cells[column + 1].textContent = fixed(value, decimals[k])));
    });
  };
  return node;
}
