// The page's one clock and its controls.

function showHeader() {
  byId("subtitle").textContent = view.subtitle;
  byId("headlines").append(...view.headlines.map((line) => element("div", {}, element("b", {}, line.figure), line.label)));
  const warnings = byId("warnings");
  const { notices } = view;
  const severe = (notice) => notice.severity === "severe";
  warnings.hidden = !notices.length;
  warnings.classList.toggle("severe", notices.some(severe));
  warnings.firstChild.textContent = notices.length === 1 ? "1 warning" : `${notices.length} warnings`;
  warnings.lastChild.append(...notices.toSorted((a, b) => severe(b) - severe(a)).map((notice) => element("li", {}, notice.message)));
  byId("assumptions").append(describe(view.assumptions));
}

function describe(value) {
  if (typeof value === "number") return String(Number(value.toPrecision(6)));
  if (value === null || typeof value !== "object") return String(value ?? "none");
  if (Array.isArray(value) && value.flat(2).every((item) => item === null || typeof item !== "object")) {
    return value.map((item) => (Array.isArray(item) ? `(${describe(item)})` : describe(item))).join(", ") || "none";
  }
  const entries = Object.entries(value).map(([key, item]) => [Array.isArray(value) ? String(Number(key) + 1) : key, item]);
  const list = element("dl", {}, ...entries.flatMap(([key, item]) => [element("dt", {}, key), element("dd", {}, describe(item))]));
  return entries.length > 16 ? element("details", {}, element("summary", {}, `${entries.length} entries`), list) : entries.length ? list : "none";
}

class Report {
  constructor() {
    this.times = numbers(view.scene.track.time);
    [this.first, this.last] = [this.times[0], this.times.at(-1)];
    this.digits = (this.last - this.first) / this.times.length < 9e-4 ? 4 : 3;
    Object.assign(this, { time: this.first, playing: false, channels: false, focused: Boolean(view.focus), branch: null });
    this.ghosts = { label: view.ghostLabel, note: view.ghostNote, assumes: view.ghostAssumes ?? "", branches: view.branches };
    this.addGhostChoice([this.ghosts, ...(view.otherGhosts ?? [])]);
    try {
      this.scene = new Scene(byId("viewer"));
    } catch (error) {
      byId("viewer").textContent = `The 3D view needs WebGL, which this browser did not provide (${error.message}).`;
    }
    this.charts = view.panels.map((panel) => new Chart(panel, this));
    this.addClockControls();
    this.addPlots();
    if (this.scene) this.addViewControls();
    byId("branching").hidden = !view.branches.length;
    Object.assign(byId("branch"), { max: view.branches.length - 1, oninput: (event) => this.chooseBranch(Number(event.target.value)) });
    if (view.other) this.scene?.follow(view.other.track);
    // The page opens late in a branch, where the ghost has parted from the motion.
    const opening = view.branches[view.firstBranch];
    this.time = opening ? opening.start + 0.8 * (numbers(opening.time).at(-1) - opening.start) : this.last;
    this.time = this.times[locate(this.times, this.time).high];
    if (opening) this.chooseBranch(view.firstBranch);
    else this.seek(this.time);
  }

  seconds(time) {
    return `${time.toFixed(this.digits)} s`;
  }

  addGhostChoice(kinds) {
    const choice = byId("ghost-kind");
    choice.hidden = kinds.length < 2;
    choice.append(...kinds.map((kind) => element("option", {}, kind.label)));
    choice.onchange = () => {
      this.ghosts = kinds[choice.selectedIndex];
      byId("branch").max = this.ghosts.branches.length - 1;
      this.chooseBranchNear(this.branch.start);
    };
  }

  addClockControls() {
    Object.assign(byId("time"), { min: this.first, max: this.last, oninput: (event) => this.scrub(Number(event.target.value)) });
    byId("play").onclick = () => this.play(!this.playing);
    byId("rate").value = this.last - this.first < 2 ? "0.25" : "1";
    const share = (time) => (100 * (time - this.first)) / (this.last - this.first || 1);
    for (const [name, time] of Object.entries(view.events)) {
      const mark = element("button", { className: share(time) > 50 ? "late" : "", onclick: () => this.scrub(time) }, name);
      mark.style.left = `${share(time)}%`;
      byId("marks").append(mark);
    }
    if (view.unreliable) {
      const [start, end, title] = view.unreliable;
      const band = element("span", { title });
      Object.assign(band.style, { left: `${share(start)}%`, width: `${share(end) - share(start)}%` });
      byId("marks").append(band);
    }
    document.addEventListener("keydown", (event) => this.pressed(event));
  }

  pressed(event) {
    const control = event.target;
    const steps = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || control.matches('select, input[type="range"]:not(#time)')) return;
    if (steps) {
      const { low, high, share } = locate(this.times, this.time);
      const row = (share < 0.5 ? low : high) + steps * (event.shiftKey ? 10 : 1);
      this.scrub(this.times[Math.min(this.times.length - 1, Math.max(0, row))]);
    } else if (event.key === " " && !control.matches('button, summary, input[type="checkbox"]')) this.play(!this.playing);
    else return;
    event.preventDefault();
  }

  addPlots() {
    const redraw = (setting) => (on) => {
      this[setting] = on;
      for (const chart of this.charts) if (chart.drawn) chart.draw();
    };
    if (view.hasChannels && !view.other) byId("plot-options").prepend(checkbox("channels", "Single channels", false, redraw("channels")));
    if (view.focus) byId("plot-options").prepend(checkbox("focus", `From the ${Object.keys(view.events).at(-2)} on`, true, redraw("focused")));
    const observer = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        setTimeout(() => this.charts.find((chart) => chart.node === target).draw());
      }
    }, { rootMargin: "150px" });
    for (const chart of this.charts) {
      byId("plots").append(chart.node);
      observer.observe(chart.node);
    }
  }

  addViewControls() {
    const { scene } = this;
    const views = Object.entries(view.scene.views);
    byId("views").append(...views.map(([name, direction]) => element("button", { onclick: () => scene.look(direction) }, name)));
    scene.look(views[0][1]);
    const layers = [
      ["ghost", "Ghost", true, view.branches.length || view.other],
      ["paths", "Paths", true, true],
      ["arrows", "Acceleration", !view.other, true],
      ["forces", view.scene.forceLabel, false, view.scene.forces.length],
      ["attainable", "Attainable set", false, view.scene.attainable],
      ["markers", "Markers", false, view.scene.markers],
    ];
    for (const [name, label, on, available] of layers) {
      scene.layers[name].visible = on;
      const toggle = (visible) => {
        scene.layers[name].visible = visible;
        this.showKey();
        this.seek(this.time);
      };
      if (available) byId("layers").append(checkbox(`layer-${name}`, label, on, toggle));
    }
    const size = element("input", { type: "range", min: -1.4, max: 1.4, step: 0.35, value: 0 });
    size.oninput = () => {
      scene.zoom = 10 ** Number(size.value);
      this.showKey();
      this.seek(this.time);
    };
    byId("layers").append(element("label", {}, "Arrow size ", size));
    this.showKey();
  }

  showKey() {
    const { layers, scales, gridStep } = this.scene;
    const entry = (colour, name) => element("li", {}, swatch(colour), name);
    const perSquare = (scale, unit) => element("li", {}, `an arrow one square long: ${Number((scale * gridStep).toPrecision(3))} ${unit}`);
    byId("key").replaceChildren(
      ...(layers.arrows.visible ? view.scene.arrows.names.map((name) => entry(view.colours[name], name)) : []),
      ...(layers.attainable.visible ? [entry("#44AA99", "attainable totals")] : []),
      ...(layers.arrows.visible || layers.attainable.visible ? [perSquare(scales.acceleration, "m/s²")] : []),
      ...(layers.forces.visible ? view.scene.forces.map((force, k) => entry(FORCE_COLOURS[k % FORCE_COLOURS.length], force.name)) : []),
      ...(layers.forces.visible ? [perSquare(scales.force, "N")] : []),
      element("li", {}, `ground squares: ${gridStep} m`),
    );
  }

  chooseBranchNear(time) {
    const gaps = this.ghosts.branches.map((branch) => Math.abs(branch.start - time));
    if (gaps.length) this.chooseBranch(gaps.indexOf(Math.min(...gaps)));
  }

  chooseBranch(index) {
    const branch = (this.branch = this.ghosts.branches[index]);
    byId("ghost-assumes").textContent = this.ghosts.assumes;
    const end = numbers(branch.time).at(-1);
    const actual = sample(view.scene.track.speed, locate(this.times, end))[0];
    byId("branch").value = index;
    byId("branch-text").textContent =
      `With ${this.ghosts.note} from ${this.seconds(branch.start)}: ${figure(numbers(branch.speed).at(-1))} m/s ` +
      `at ${this.seconds(end)}, against ${figure(actual)} m/s`;
    this.scene?.follow(branch);
    for (const chart of this.charts) if (chart.drawn && chart.panel.key === "speed") chart.draw();
    this.seek(this.time);
  }

  scrub(time) {
    this.play(false);
    this.seek(time);
  }

  seek(time) {
    this.time = time = Math.min(this.last, Math.max(this.first, time));
    const { branch } = this;
    const ghost = branch ?? view.other?.track;
    const ghostTimes = ghost && numbers(ghost.time);
    const running = Boolean(ghost) && time >= ghostTimes[0] - 1e-9 && time <= ghostTimes.at(-1) + 1e-9;
    const speed = (track, colour, label) => {
      const value = sample(track.speed, locate(numbers(track.time), time))[0];
      return element("div", {}, swatch(colour), element("b", {}, `${figure(value)} m/s`), ` ${label}`);
    };
    byId("time").value = time;
    byId("clock").textContent = this.seconds(time);
    byId("readout").replaceChildren(
      speed(view.scene.track, view.colours.total, view.other ? "A" : view.scene.frame),
      running ? speed(ghost, view.colours.ghost, `${this.ghosts.label} (ghost)`) : "",
    );
    const alerts = [
      running && branch?.leftRangeAt != null && time >= branch.leftRangeAt && `The ghost left the range of ${branch.leftRangeJoint} at ${this.seconds(branch.leftRangeAt)}.`,
      branch?.stopped && time >= ghostTimes.at(-1) && `The ghost stopped. ${branch.stopped}`,
      view.unreliable && time >= view.unreliable[0] && time <= view.unreliable[1] && view.unreliable[2],
    ];
    byId("alerts").replaceChildren(...alerts.filter(Boolean).map((text) => element("div", {}, text)));
    this.scene?.show(time, running);
    for (const chart of this.charts) chart.placeCursor();
  }

  play(on) {
    cancelAnimationFrame(this.request);
    this.playing = on;
    byId("play").textContent = on ? "Pause" : "Play";
    if (!on) return;
    if (this.time >= this.last) this.seek(this.first);
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      this.seek(this.time + ((now - before) / 1000) * Number(byId("rate").value));
      before = now;
      if (this.time >= this.last) this.play(false);
      else this.request = requestAnimationFrame(advance);
    };
    this.request = requestAnimationFrame(advance);
  }
}

showHeader();
window.report = new Report();
