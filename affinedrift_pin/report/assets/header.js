// What frames a page: its subtitle, its way back to a study, and what was assumed.

function showHeader() {
  byId("subtitle").textContent = view.subtitle;
  if (view.study) byId("page-options").append(element("a", { href: view.study }, "Back to the study"));
  byId("page-options").append(speeds.choice());
  byId("ztcf-words").hidden = !view.ghosts?.length && !view.panels.some(({ key }) => key === "sweep");
  showMethods(view.settings ?? [], (view.methods ?? []).filter(Boolean));
}

function showMethods(settings, paragraphs) {
  const details = byId("assumptions");
  details.hidden = !settings.length && !paragraphs.length;
  if (settings.length) details.append(tableNode({ headings: view.other ? ["", ...view.runs] : [], rows: settings }));
  for (const text of paragraphs) {
    const paragraph = element("p", { className: "methods" }, text);
    const copy = () => {
      getSelection().selectAllChildren(paragraph);
      document.execCommand("copy"); // the clipboard's own interface is closed to a page in a notebook
    };
    details.append(element("h3", {}, "Methods, for a paper ", element("button", { onclick: copy }, "Copy")), paragraph);
  }
}
