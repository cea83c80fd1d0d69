// A study's page, which has panels but no clock.

showHeader();
window.study = { charts: addCharts({ detail: "groups" }) };
