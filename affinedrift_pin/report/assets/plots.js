// The plots. Each carries a cursor that follows the clock.

const X_TITLES = { time: "time (s)", start: "branch time (s)", percent: "normalised time (%)" };
const DOUBLE_CLICK = 400; // ms

/** Plotly is most of the page's weight, so it starts only after the 3D view is up. */
function plotly() {
  if (!window.Plotly) document.body.append(element("script", { textContent: byId("plotly").textContent }));
  return window.Plotly;
}

class Chart {
  constructor(panel, page) {
    Object.assign(this, { panel, page, plot: panel.plots[0], hiddenNames: new Set(), keys: [], drawn: false });
    this.graph = element("div", { className: "graph" });
    this.cursor = element("div", { className: "cursor", hidden: true });
    this.legend = element("div", { className: "legend" });
    const options = panel.plots.map((plot) => element("option", {}, plot.label));
    const choice = element("select", { ariaLabel: `${panel.title}: what to show`, disabled: options.length < 2 }, ...options);
    choice.onchange = () => {
      this.plot = panel.plots[choice.selectedIndex];
      this.draw();
    };
    const saves = ["svg", "png"].map((format) => {
      const save = () => this.draw().then(() => savePlot(this, format));
      return element("button", { title: "Save this plot as it is shown", onclick: save }, format.toUpperCase());
    });
    this.frame = element("div", { className: "chart" }, this.graph, this.cursor);
    this.nodes = [element("div", { className: "tools" }, choice, ...saves), this.frame, this.legend];
    if (panel.x === "names") this.frame.style.height = `${70 + 19 * Math.max(...panel.plots.map((plot) => plot.series[0].y.shape[0]))}px`;
    // Plotly covers the page while the mouse is down, so the release is heard on the window.
    this.graph.addEventListener("pointerdown", (down) => {
      const released = (up) => Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 5 && this.clicked(up);
      window.addEventListener("pointerup", released, { once: true, capture: true });
    }, { capture: true });
  }

  get isSpeed() {
    return this.plot.unit === "m/s";
  }

  get isOnShow() {
    return this.drawn && this.frame.closest("details").open;
  }

  get followsClock() {
    return this.isOnShow && ["time", "start"].includes(this.panel.x);
  }

  isShown({ level, fold }) {
    const detail = this.page.detail === "channels" && !this.plot.series.some((series) => series.level === "channel") ? "groups" : this.page.detail;
    if (detail === "largest") return level !== "channel" && fold !== "minor";
    return fold !== "rest" && level !== (detail === "channels" ? "group" : "channel");
  }

  lines() {
    const values = (entry) => (this.isSpeed ? numbers(entry).map((value) => value * speeds.factor) : numbers(entry));
    const lines = this.plot.series.filter((series) => this.isShown(series)).map((series) => ({
      ...series,
      name: series.run ? `${series.run}: ${series.name}` : series.name,
      x: numbers(view.axes[series.x]),
      y: values(series.y),
      band: series.band?.map(values),
    }));
    const { branch, ghosts } = this.page;
    if (this.panel.key === "sweep" && lines.some(({ name }) => name === ghosts?.label)) {
      for (const line of lines.filter(({ name }) => view.ghosts.some(({ label }) => label === name))) {
        line.colour = line.name === ghosts.label ? view.colours.ghost : view.colours.drift;
      }
    }
    if (this.panel.key === "speed" && branch) {
      const name = `${ghosts.label} from ${branch.start.toFixed(3)} s`;
      lines.push({ name, colour: view.colours.ghost, dash: "dash", x: numbers(branch.time), y: values(branch.speed) });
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
      const middle = { ...line, hovertemplate: "%{y:.4g} at %{x:.4g}" };
      if (!band) return [middle];
      const edge = { ...line, line: { width: 0 }, hoverinfo: "skip", showlegend: false };
      return [{ ...edge, y: band[0] }, { ...edge, y: band[1], fill: "tonexty", fillcolor: `${colour}38` }, middle];
    });
  }

  layout(lines) {
    const grid = { gridcolor: "#eef0f3", zerolinecolor: "#c3c9d1", automargin: true, exponentformat: "power" };
    const base = { margin: { l: 52, r: 10, t: 28, b: 38 }, font: { family: "system-ui, sans-serif", size: 11 }, showlegend: false, hoverlabel: { namelength: -1 } };
    const unit = { text: plainText(this.isSpeed ? speeds.unit : this.plot.unit), standoff: 4 };
    base.dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    if (this.panel.x === "names") return { ...base, xaxis: { ...grid, title: unit }, yaxis: { ...grid, type: "category", dtick: 1, autorange: "reversed" } };
    const [first, last] = [Math.min(...lines.map(({ x }) => x[0])), Math.max(...lines.map(({ x }) => x.at(-1)))];
    const from = this.page.focused && this.panel.x !== "percent" && view.focus[0] > first ? view.focus[0] : first;
    const pad = this.panel.x === "start" ? 0.03 * (last - first) : 0;
    const { keys = [], ...drawn } = this.panel.x === "percent" && view.scene ? {} : landmarks(from, last);
    this.keys = [...keys];
    return {
      ...base,
      ...drawn,
      // Plotly keeps the reader's zoom for as long as these revisions stay the same.
      xaxis: { ...grid, uirevision: `${this.page.focused}`, title: { text: X_TITLES[this.panel.x], standoff: 4 }, range: last > from ? [from - pad, last + pad] : undefined },
      yaxis: { ...grid, uirevision: `${this.plot.label} ${unit.text}`, title: unit, ...(this.plot.log ? { type: "log", minorloglabels: "complete" } : { type: "linear" }) },
    };
  }

  async draw() {
    const lines = this.lines();
    const layout = this.layout(lines);
    this.wholeRange = [...(layout.xaxis.range ?? [])];
    await plotly().react(this.graph, this.traces(lines), layout, { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset", doubleClickDelay: DOUBLE_CLICK });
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
    for (const [label, { symbol, colour }] of this.keys) {
      const mark = element("b", {}, `${symbol} `);
      mark.style.color = colour;
      this.legend.append(element("span", {}, mark, label));
    }
    this.placeCursor();
  }

  get isZoomed() {
    return this.wholeRange.some((end, k) => Math.abs(end - this.graph._fullLayout.xaxis.range[k]) > 1e-9);
  }

  placeCursor() {
    if (!this.followsClock) return;
    const { xaxis, yaxis } = this.graph._fullLayout;
    const pixel = xaxis.l2p(this.panel.x === "start" && this.page.branch ? this.page.branch.start : this.page.time);
    this.cursor.hidden = !(pixel >= -1 && pixel <= xaxis._length + 1);
    Object.assign(this.cursor.style, { left: `${xaxis._offset + pixel}px`, top: `${yaxis._offset}px`, height: `${yaxis._length}px` });
  }

  /** A click acts at once. If it turns out to be half of a double-click, which zooms out, it is taken back. */
  clicked({ clientX, timeStamp }) {
    if (!this.followsClock) return;
    const { page, lastClick } = this;
    const choose = this.panel.x === "start" && page.branch ? (time) => page.chooseBranchNear(time) : (time) => page.scrub(time);
    if (lastClick && timeStamp - lastClick.timeStamp < DOUBLE_CLICK && Math.abs(clientX - lastClick.clientX) < 5) return choose(lastClick.before);
    this.lastClick = { clientX, timeStamp, before: this.panel.x === "start" && page.branch ? page.branch.start : page.time };
    const { xaxis } = this.graph._fullLayout;
    choose(xaxis.p2l(clientX - this.graph.getBoundingClientRect().left - xaxis._offset));
  }
}
