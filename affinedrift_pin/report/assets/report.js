// The page's one clock and its controls.

class Report {
  constructor() {
    this.times = numbers(view.scene.track.time);
    [this.first, this.last] = [this.times[0], this.times.at(-1)];
    this.digits = (this.last - this.first) / this.times.length < 9e-4 ? 4 : 3;
    Object.assign(this, { time: this.first, playing: false, detail: "largest", focused: Boolean(view.focus), branch: null });
    this.ghosts = view.ghosts[0];
    try {
      this.scene = new Scene(byId("viewer"));
    } catch (error) {
      byId("viewer").textContent = `The 3D view needs WebGL, which this browser did not provide (${error.message}).`;
    }
    this.charts = addPanels(this);
    showAnswers();
    this.addClockControls();
    this.addGhostControls();
    this.addPlotOptions();
    if (this.scene) addViewControls(this);
    speeds.listeners.push(() => this.seek(this.time));
    if (view.other) this.scene?.follow(view.other.track);
    // The page opens late in a branch, where the ghost has parted from the motion.
    const opening = this.ghosts?.branches[view.firstBranch];
    this.time = opening ? opening.start + 0.8 * (numbers(opening.time).at(-1) - opening.start) : Object.values(view.events).at(-1) ?? (this.first + this.last) / 2;
    this.time = this.times[locate(this.times, this.time).high];
    if (opening) this.chooseBranch(view.firstBranch);
    else this.seek(this.time);
  }

  seconds(time) {
    return `${time.toFixed(this.digits)} s`;
  }

  addGhostControls() {
    if (!this.ghosts) return byId("branching").remove();
    const choice = byId("ghost-kind");
    choice.disabled = view.ghosts.length < 2;
    choice.append(...view.ghosts.map((kind) => element("option", {}, kind.label)));
    choice.onchange = () => {
      this.ghosts = view.ghosts[choice.selectedIndex];
      this.chooseBranchNear(this.branch.start);
      // A motor is cut at a moment of its own, which may be far from the cursor.
      if (!this.isGhostRunning) this.scrub(numbers(this.branch.time).at(-1));
    };
    byId("branch").oninput = (event) => this.chooseBranch(Number(event.target.value));
  }

  addClockControls() {
    Object.assign(byId("time"), { min: this.first, max: this.last, oninput: (event) => this.scrub(Number(event.target.value)) });
    byId("play").onclick = () => this.play(!this.playing);
    byId("back").onclick = () => this.step(-1);
    byId("forward").onclick = () => this.step(1);
    byId("rate").value = this.last - this.first < 2 ? "0.25" : "1";
    this.addMarks();
    document.addEventListener("pointerdown", () => (this.usesPointer = true), { capture: true });
    document.addEventListener("keydown", (event) => this.pressed(event));
  }

  /** Under the clock's slider: the events, the changes of contact and the warnings' spans. */
  addMarks() {
    const share = (time) => Math.min(100, Math.max(0, (100 * (time - this.first)) / (this.last - this.first || 1)));
    const add = (node, time) => {
      node.style.left = `${share(time)}%`;
      byId("marks").append(node);
    };
    for (const { spans = [], message } of view.cautions) {
      for (const [start, end] of spans) {
        const band = element("span", { title: message });
        band.style.width = `${share(end) - share(start)}%`;
        add(band, start);
      }
    }
    for (const mark of view.marks ?? []) {
      const title = `${mark.label} at ${this.seconds(mark.time)}`;
      const button = element("button", { className: "contact", title, ariaLabel: title }, markSymbol(mark));
      button.onclick = () => this.scrub(mark.time);
      button.style.color = mark.colour;
      add(button, mark.time);
    }
    for (const [name, time] of Object.entries(view.events)) {
      add(element("button", { className: share(time) > 50 ? "event late" : "event", onclick: () => this.scrub(time) }, name), time);
    }
  }

  /** A control keeps its keys only if the reader came to it with the keyboard. */
  pressed(event) {
    const control = event.target;
    const steps = { ArrowRight: 1, ArrowLeft: -1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Tab") this.usesPointer = false;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (steps && !control.matches('select, input[type="range"]:not(#time)')) {
      this.step(steps * (event.shiftKey ? 10 : 1));
    } else if (event.key === " " && (this.usesPointer || !control.matches('button, select, summary, input[type="checkbox"]'))) {
      if (this.usesPointer) control.blur();
      this.play(!this.playing);
    } else return;
    event.preventDefault();
  }

  step(samples) {
    const { low, high, share } = locate(this.times, this.time);
    const row = (share < 0.5 ? low : high) + samples;
    this.scrub(this.times[Math.min(this.times.length - 1, Math.max(0, row))]);
  }

  addPlotOptions() {
    const choose = (changes) => {
      Object.assign(this, changes);
      redraw(this.charts);
    };
    const details = { largest: "The largest sources", groups: "Every source", ...(view.hasChannels && !view.other && { channels: "Every single channel" }) };
    const options = Object.entries(details).map(([value, label]) => element("option", { value }, label));
    const detail = element("select", { id: "detail", ariaLabel: "Lines to draw", onchange: () => choose({ detail: detail.value }) }, ...options);
    const hint = "Click a plot to go to that time. Drag to zoom, and double-click to zoom out.";
    byId("plot-options").append(detail, element("span", { className: "hint" }, hint));
    const start = Object.keys(view.events).at(-2);
    if (view.focus) detail.after(checkbox("focus", `From the ${start} on`, true, (focused) => choose({ focused })));
  }

  chooseBranchNear(time) {
    const gaps = this.ghosts.branches.map((branch) => Math.abs(branch.start - time));
    if (gaps.length) this.chooseBranch(gaps.indexOf(Math.min(...gaps)));
  }

  chooseBranch(index) {
    const { branches, assumes } = this.ghosts;
    const branch = (this.branch = branches[index]);
    byId("ghost-assumes").textContent = assumes;
    Object.assign(byId("branch"), { max: branches.length - 1, value: index, disabled: branches.length < 2 });
    byId("branch-text").textContent = `from ${this.seconds(branch.start)}`;
    if (branch.answer) setAnswer("sweep", branch.answer);
    this.scene?.follow(branch);
    redraw(this.charts.filter(({ panel }) => ["speed", "sweep"].includes(panel.key)));
    this.seek(this.time);
  }

  get ghostTrack() {
    return this.branch ?? view.other?.track;
  }

  get isGhostRunning() {
    const times = this.ghostTrack && numbers(this.ghostTrack.time);
    return Boolean(times) && this.time >= times[0] - 1e-9 && this.time <= times.at(-1) + 1e-9;
  }

  scrub(time) {
    this.play(false);
    this.seek(time);
  }

  seek(time) {
    this.time = Math.min(this.last, Math.max(this.first, time));
    byId("time").value = this.time;
    byId("clock").textContent = this.seconds(this.time);
    this.showReadout();
    this.showAlerts();
    if (this.scene) {
      this.scene.show(this.time, this.isGhostRunning);
      showKey(this.scene);
    }
    for (const table of document.querySelectorAll(".at-cursor")) table.show(this.time, this.seconds(this.time));
    for (const chart of this.charts) chart.placeCursor();
  }

  /** The frame's speed and the ghost's. A branch's is never given without its distance from the real frame. */
  showReadout() {
    const at = (track) => locate(numbers(track.time), this.time);
    const place = (track) => sample(track.poses, at(track), track.poses.shape[1] - 1).slice(0, 3);
    const line = (track, colour, label) =>
      element("div", {}, swatch(colour), element("b", {}, speeds.figure(sample(track.speed, at(track))[0])), ` ${label}`);
    const { track, frame } = view.scene;
    const lines = [line(track, view.colours.total, view.other ? view.runs[0] : called(frame))];
    if (this.isGhostRunning) {
      const real = place(track);
      const gap = Math.hypot(...place(this.ghostTrack).map((value, k) => value - real[k]));
      const label = view.other ? view.runs[1] : `ghost, ${rounded(Number(gap.toFixed(4)))} m away`;
      lines.push(line(this.ghostTrack, view.colours.ghost, label));
    }
    byId("readout").replaceChildren(...lines);
  }

  showAlerts() {
    const { branch, time } = this;
    const alerts = [];
    if (this.isGhostRunning && branch?.leftRangeAt != null && time >= branch.leftRangeAt) {
      alerts.push(`The ghost left the range of ${called(branch.leftRangeJoint)} at ${this.seconds(branch.leftRangeAt)}.`);
    }
    if (branch?.stopped && time >= numbers(branch.time).at(-1)) alerts.push(`The ghost stopped. ${branch.stopped}`);
    if (view.unreliable && time >= view.unreliable[0] && time <= view.unreliable[1]) alerts.push(view.unreliable[2]);
    byId("alerts").replaceChildren(...alerts.map((text) => element("div", {}, text)));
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
