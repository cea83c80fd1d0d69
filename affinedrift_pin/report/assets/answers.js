// The first screen: the figures, the answers that lead to their panels, and the warnings.

const panelOf = (key) => view.panels.find((panel) => panel.key === key);

function showAnswers() {
  const severe = view.cautions.filter(({ isSevere }) => isSevere);
  byId("severe").hidden = !severe.length;
  byId("severe").append(...severe.map(({ message }) => element("li", {}, `Severe: ${message}`)));
  byId("headlines").append(...(view.headlines ?? []).map(headlineCard));

  // Each warning is given once: beside the first answer that it spoils, or else in the folded line.
  const unsaid = new Set(view.cautions.filter(({ isSevere }) => !isSevere));
  for (const panel of (view.answers ?? []).map(panelOf)) {
    const spoiling = [...unsaid].filter((caution) => spoils(caution, panel) && unsaid.delete(caution));
    const open = element("button", { className: "question", title: "Show where this comes from" }, panel.title);
    open.onclick = () => openPanel(panel.key);
    byId("sentences").append(element("li", { id: `answer-${panel.key}` }, open, ...answerNodes(panel, spoiling)));
  }
  byId("sentences").hidden = !byId("sentences").children.length;

  const warnings = byId("warnings");
  warnings.hidden = !unsaid.size;
  warnings.firstChild.textContent = unsaid.size === 1 ? "1 warning" : `${unsaid.size} warnings`;
  warnings.lastChild.append(...[...unsaid].map((caution) => element("li", {}, cautionText(caution))));
}

function headlineCard({ figure, label, remark, caution, panel }) {
  const leads = panelOf(panel);
  const className = [label, remark, caution].join("").length > 55 ? "long" : "";
  const card = element(leads ? "button" : "div", { className }, sentence("b", "", figure), sentence("span", "", label));
  if (leads) Object.assign(card, { onclick: () => openPanel(panel), title: "Show where this comes from" });
  if (remark) card.append(sentence("i", "", remark));
  if (caution) card.append(element("i", { className: "caution" }, `⚠ ${caution}`));
  return card;
}

const spoils = (caution, panel) => caution.spoils?.includes(panel.key);

const cautionText = ({ message, spans }) => (spans?.length ? `${message} It is shaded in the plots.` : message);

/** A panel's answer, the warnings that spoil it and its small tables. The first screen and the panel both have them. */
function answerNodes(panel, spoiling) {
  const lines = () => (panel.answer ?? "").split("\n").filter(Boolean);
  return [
    ...lines().map((_, k) => sentence("p", `answer answer-to-${panel.key}`, () => lines()[k])),
    ...spoiling.map((caution) => element("p", { className: "caution" }, `⚠ ${cautionText(caution)}`)),
    panel.glance ? tableNode(panel.glance) : "",
    panel.atCursor ? cursorTable(panel.atCursor) : "",
  ];
}

/** Changes an answer wherever it stands. */
function setAnswer(key, text) {
  panelOf(key).answer = text;
  for (const node of document.querySelectorAll(`.answer-to-${key}`)) node.refresh();
}
