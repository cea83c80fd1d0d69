// The plots. Each is drawn when it first comes into sight, and carries a cursor that follows the clock.

/** Plotly is most of the page's weight, so it starts only after the 3D view is up. */
function plotly() {
  if (!window.Plotly) document.body.append(element("script", { textContent: byId("plotly").textContent }));
  return window.Plotly;
}

/** Plotly reads tags in labels. */
const plainText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

class Chart {
  constructor(panel, report) {
    Object.assign(this, { panel, report, plot: panel.plots[0], hiddenNames: new Set(), drawn: false });
    this.graph = element("div", { className: "graph" });
    this.cursor = element("div", { className: "cursor", hidden: true });
    this.legend = element("div", { className: "legend" });
    const options = panel.plots.map((plot) => element("option", {}, plot.label));
    const choice = element("select", { ariaLabel: `${panel.title}: what to show`, hidden: options.length < 2 }, ...options);
    choice.onchange = () => {
      this.plot = panel.plots[choice.selectedIndex];
      this.draw();
    };
    const saves = ["svg", "png"].map((format) => element("button", { title: "Save this plot", onclick: () => this.save(format) }, format.toUpperCase()));
    this.frame = element("div", { className: "chart" }, this.graph, this.cursor);
    this.node = element(
      "article",
      { className: "panel", id: `panel-${panel.key}` },
      element("div", { className: "panel-head" }, element("h2", {}, panel.title), choice, ...saves),
      ...answerNodes(panel),
      element("p", { className: "note" }, panel.note),
      this.frame,
      this.legend,
    );
    for (const node of [this.frame, ...saves]) node.hidden = !this.plot;
    if (panel.x === "names") this.frame.style.height = `${70 + 19 * Math.max(...panel.plots.map((plot) => plot.series[0].y.shape[0]))}px`;
    // Plotly covers the page while the mouse is down, so the release is heard on the window.
    this.graph.addEventListener("pointerdown", (down) => {
      const released = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 5 && this.clicked(up.clientX);
      window.addEventListener("pointerup", released, { once: true, capture: true });
    }, { capture: true });
  }

  lines() {
    const hasChannels = this.plot.series.some((series) => series.level === "channel");
    const skipped = this.report.channels && hasChannels ? "group" : "channel";
    const lines = this.plot.series
      .filter((series) => series.level !== skipped)
      .map((series) => ({ ...series, x: numbers(view.axes[series.x]), y: numbers(series.y), band: series.band?.map(numbers) }));
    const { branch } = this.report;
    if (this.panel.key === "speed" && branch) {
      lines.push({ name: this.report.ghosts.label, colour: view.colours.ghost, dash: "dash", x: numbers(branch.time), y: numbers(branch.speed) });
    }
    return lines;
  }

  traces(lines) {
    if (this.panel.x === "names") {
      return lines.map(({ x, y, band, colour }) => ({
        x: y, y: Array.from(x, (k) => plainText(this.panel.names[Math.round(k)])), mode: "markers", marker: { color: colour, size: 8 },
        showlegend: false, hoverinfo: "x+y",
        error_x: { array: y.map((v, k) => band[1][k] - v), arrayminus: y.map((v, k) => v - band[0][k]), color: colour },
      }));
    }
    return lines.filter((line) => !this.hiddenNames.has(line.name)).flatMap(({ name, x, y, band, colour, dash }) => {
      const marked = this.panel.x === "start" || x.length < 3;
      const line = { name: plainText(name), x, y, mode: marked ? "lines+markers" : "lines", line: { color: colour, dash, width: 1.8 } };
      if (!band) return [{ ...line, hovertemplate: "%{y:.4g} at %{x:.4f} s" }];
      const edge = { ...line, line: { width: 0 }, hoverinfo: "skip" };
      return [{ ...edge, y: band[0], showlegend: false }, { ...edge, y: band[1], fill: "tonexty", fillcolor: `${colour}40` }];
    });
  }

  layout(lines) {
    const grid = { gridcolor: "#eef0f3", zerolinecolor: "#c3c9d1", automargin: true };
    const base = { margin: { l: 52, r: 10, t: 18, b: 38 }, font: { family: "system-ui, sans-serif", size: 11 }, showlegend: false, hoverlabel: { namelength: -1 } };
    const unit = { text: plainText(this.plot.unit), standoff: 4 };
    if (this.panel.x === "names") return { ...base, xaxis: { ...grid, title: unit }, yaxis: { ...grid, type: "category", dtick: 1, autorange: "reversed" } };
    const [first, last] = [Math.min(...lines.map(({ x }) => x[0])), Math.max(...lines.map(({ x }) => x.at(-1)))];
    const focus = this.report.focused && view.focus[0] > first ? view.focus[0] : first;
    const pad = this.panel.x === "start" ? 0.03 * (last - first) : 0;
    const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" };
    const events = Object.entries(view.events).filter(([, time]) => time >= first - 1e-6 && time <= last + 1e-6);
    const shapes = events.map(([, time]) => ({ ...upright, type: "line", x0: time, x1: time, line: { color: "#aab1ba", width: 1 } }));
    const shade = (x0, x1, fillcolor) => shapes.push({ ...upright, type: "rect", x0, x1, fillcolor, line: { width: 0 } });
    if (view.unreliable && this.panel.key !== "speed") shade(view.unreliable[0], view.unreliable[1], "#e69f0030");
    return {
      ...base, shapes, dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      annotations: events.map(([name, x]) => ({ x, y: 1, yref: "paper", yanchor: "bottom", xanchor: x > last - 0.03 * (last - focus) ? "right" : "center", text: plainText(name), showarrow: false, font: { color: "#59636e" } })),
      xaxis: { ...grid, title: { text: this.panel.x === "start" ? "branch time (s)" : "time (s)", standoff: 4 }, range: last > focus ? [focus - pad, last + pad] : undefined },
      yaxis: { ...grid, title: unit, ...(this.plot.log ? { type: "log", exponentformat: "power", minorloglabels: "complete" } : { type: "linear" }) },
    };
  }

  async draw() {
    if (!this.plot) return;
    const lines = this.lines();
    await plotly().react(this.graph, this.traces(lines), this.layout(lines), { displayModeBar: false, responsive: true, showTips: false });
    if (!this.drawn) this.graph.on("plotly_afterplot", () => this.placeCursor());
    this.drawn = true;
    this.legend.replaceChildren(...(this.panel.x === "names" ? [] : lines).map((line) => {
      const entry = element("button", { title: "Show or hide", ariaPressed: String(!this.hiddenNames.has(line.name)) }, swatch(line.colour, line.dash), line.name);
      entry.onclick = () => {
        if (!this.hiddenNames.delete(line.name)) this.hiddenNames.add(line.name);
        this.draw();
      };
      return entry;
    }));
    this.placeCursor();
  }

  placeCursor() {
    if (!this.drawn || this.panel.x === "names") return;
    const { xaxis, yaxis } = this.graph._fullLayout;
    const pixel = xaxis.l2p(this.panel.x === "start" ? this.report.branch?.start : this.report.time);
    this.cursor.hidden = !(pixel >= -1 && pixel <= xaxis._length + 1);
    Object.assign(this.cursor.style, { left: `${xaxis._offset + pixel}px`, top: `${yaxis._offset}px`, height: `${yaxis._length}px` });
  }

  clicked(clientX) {
    if (!this.drawn || this.panel.x === "names") return;
    const { xaxis } = this.graph._fullLayout;
    const time = xaxis.p2l(clientX - this.graph.getBoundingClientRect().left - xaxis._offset);
    if (this.panel.x === "start") this.report.chooseBranchNear(time);
    else this.report.scrub(time);
  }

  save(format) {
    const lines = this.lines();
    const title = { text: plainText(`${this.panel.title}: ${this.plot.label}`), x: 0.02 };
    const layout = { ...this.layout(lines), title, showlegend: true, margin: { l: 60, r: 10, t: 56, b: 44 } };
    plotly().downloadImage({ data: this.traces(lines), layout }, { format, width: 900, height: 480, scale: format === "png" ? 2 : 1, filename: this.panel.key });
  }
}
