// The top of a page: its headlines, its warnings and what was assumed.

function showHeader() {
  byId("subtitle").textContent = view.subtitle;
  byId("title-row").append(speeds.choice());
  byId("headlines").append(...(view.headlines ?? []).map(headlineCard));
  showWarnings([...view.notices, ...(view.unreliable ? [{ message: `${view.unreliable[2]} The plots shade that span.` }] : [])]);
  showMethods(view.settings ?? [], (view.methods ?? []).filter(Boolean));
}

function headlineCard({ figure: text, label, value, unit, caution }) {
  const number = speeds.follow(element("b"), () => (unit === "m/s" && speeds.factor !== 1 ? speeds.figure(value) : speeds.inText(text)));
  const flag = caution ? element("em", { className: "caution", title: caution }, ` ⚠ read in the unreliable ${unreliableSpan()}`) : "";
  return element("div", {}, number, sentence("span", "", label), flag);
}

function unreliableSpan() {
  return view.unreliable ? `last ${(1000 * (view.unreliable[1] - view.unreliable[0])).toFixed(0)} ms` : "span";
}

function showWarnings(notices) {
  const warnings = byId("warnings");
  const severe = (notice) => notice.severity === "severe";
  warnings.hidden = !notices.length;
  warnings.classList.toggle("severe", notices.some(severe));
  warnings.open = notices.length <= 8 || notices.some(severe);
  warnings.firstChild.textContent = notices.length === 1 ? "1 warning" : `${notices.length} warnings`;
  const ranked = notices.toSorted((a, b) => severe(b) - severe(a));
  const item = (notice) =>
    severe(notice) ? element("li", { className: "severe" }, `Severe: ${notice.message}`) : element("li", { className: "" }, notice.message);
  warnings.lastChild.append(...ranked.map(item));
}

function showMethods(settings, paragraphs) {
  const details = byId("assumptions");
  details.hidden = !settings.length && !paragraphs.length;
  if (settings.length) details.append(tableNode({ headings: settings[0].length > 2 ? ["", "A", "B"] : [], rows: settings }));
  for (const text of paragraphs) {
    const paragraph = element("p", { className: "methods" }, text);
    const copy = () => {
      getSelection().selectAllChildren(paragraph);
      document.execCommand("copy"); // the clipboard's own interface is closed to a page in a notebook
    };
    details.append(element("h3", {}, "Methods, for a paper ", element("button", { onclick: copy }, "Copy")), paragraph);
  }
}
