// The panels under the first screen. Each is folded until it is asked for, and its plot is drawn then.

/** Puts the panels on the page, and returns their charts. `page` holds the clock and what the reader has chosen. */
function addPanels(page) {
  const hasQuestions = new Set(view.panels.map(({ question }) => question)).size > 1;
  const charts = [];
  view.panels.forEach((panel, k) => {
    const startsGroup = hasQuestions && panel.question !== view.panels[k - 1]?.question;
    if (startsGroup) byId("plots").append(element("h2", {}, view.questions[panel.question]));
    const chart = panel.plots.length ? new Chart(panel, page) : null;
    const node = element(
      "details",
      { className: "panel", id: `panel-${panel.key}`, open: k === 0 && !view.answers?.length },
      element("summary", {}, panel.title),
      ...answerNodes(panel, view.cautions.filter((caution) => spoils(caution, panel))),
      ...(chart?.nodes ?? []),
      ...[panel.table, panel.otherTable].filter(Boolean).map(tableNode),
      panel.flow?.length ? flowDiagram(panel.flow) : "",
      sentence("p", "note", panel.note),
    );
    byId("plots").append(node);
    if (!chart) return;
    node.ontoggle = () => node.open && chart.draw();
    charts.push(chart);
  });
  speeds.listeners.push(() => redraw(charts));
  return charts;
}

function openPanel(key) {
  const node = byId(`panel-${key}`);
  node.open = true;
  node.scrollIntoView({ block: "start" });
}

function redraw(charts) {
  for (const chart of charts) if (chart.isOnShow) chart.draw();
}
