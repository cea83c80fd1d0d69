// A study's page, which has panels but no clock.

showHeader();
window.study = { charts: addPanels({ detail: "groups" }) };
showAnswers();
