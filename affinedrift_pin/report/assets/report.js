// The page's one clock and its controls.

class Report {
  constructor() {
    this.times = numbers(view.scene.track.time);
    [this.first, this.last] = [this.times[0], this.times.at(-1)];
    this.digits = (this.last - this.first) / this.times.length < 9e-4 ? 4 : 3;
    Object.assign(this, { time: this.first, playing: false, detail: "largest", focused: Boolean(view.focus), branch: null });
    this.ghosts = { label: view.ghostLabel, note: view.ghostNote, assumes: view.ghostAssumes ?? "", branches: view.branches };
    this.addGhostChoice([this.ghosts, ...(view.otherGhosts ?? [])]);
    try {
      this.scene = new Scene(byId("viewer"));
    } catch (error) {
      byId("viewer").textContent = `The 3D view needs WebGL, which this browser did not provide (${error.message}).`;
    }
    this.charts = addCharts(this);
    this.addAnswers();
    this.addClockControls();
    this.addPlotOptions();
    if (this.scene) addViewControls(this);
    speeds.listeners.push(() => (this.branch ? this.chooseBranchNear(this.branch.start) : this.seek(this.time)));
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
    byId("back").onclick = () => this.step(-1);
    byId("forward").onclick = () => this.step(1);
    byId("rate").value = this.last - this.first < 2 ? "0.25" : "1";
    const share = (time) => (100 * (time - this.first)) / (this.last - this.first || 1);
    for (const [name, time] of Object.entries(view.events)) {
      const mark = element("button", { className: share(time) > 50 ? "late" : "", onclick: () => this.scrub(time) }, name);
      mark.style.left = `${share(time)}%`;
      byId("marks").append(mark);
    }
    for (const { time, label, is_onset: isOnset } of view.marks ?? []) {
      const title = `${label} at ${this.seconds(time)}`;
      const mark = element("button", { className: "contact", title, ariaLabel: title, onclick: () => this.scrub(time) }, isOnset ? "▼" : "△");
      mark.style.left = `${share(time)}%`;
      byId("marks").append(mark);
    }
    if (view.unreliable) {
      const [start, end, title] = view.unreliable;
      const band = element("span", { title });
      Object.assign(band.style, { left: `${share(start)}%`, width: `${share(end) - share(start)}%` });
      byId("marks").append(band);
    }
    document.addEventListener("pointerdown", () => (this.usesPointer = true), { capture: true });
    document.addEventListener("keydown", (event) => this.pressed(event));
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

  addAnswers() {
    const answered = view.panels.filter(({ answer }) => answer);
    byId("answers").hidden = !answered.length;
    for (const { key, answer } of answered) {
      const more = element("button", { onclick: () => byId(`panel-${key}`).scrollIntoView({ behavior: "smooth" }) }, "Show");
      byId("answers").lastElementChild.append(element("li", {}, sentence("span", "", answer), " ", more));
    }
  }

  addPlotOptions() {
    const choose = (changes) => {
      Object.assign(this, changes);
      redraw(this.charts);
    };
    const details = { largest: "The largest sources", groups: "Every source", ...(view.hasChannels && !view.other && { channels: "Every single channel" }) };
    const options = Object.entries(details).map(([value, label]) => element("option", { value }, label));
    const detail = element("select", { id: "detail", ariaLabel: "Lines to draw", onchange: () => choose({ detail: detail.value }) }, ...options);
    byId("plot-options").prepend(detail);
    const start = Object.keys(view.events).at(-2);
    if (view.focus) detail.after(checkbox("focus", `From the ${start} on`, true, (focused) => choose({ focused })));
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
      `With ${this.ghosts.note} from ${this.seconds(branch.start)}: ${speeds.figure(numbers(branch.speed).at(-1))} ` +
      `at ${this.seconds(end)}, against ${speeds.figure(actual)}`;
    this.scene?.follow(branch);
    redraw(this.charts.filter(({ panel }) => panel.key === "speed"));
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
      return element("div", {}, swatch(colour), element("b", {}, speeds.figure(value)), ` ${label}`);
    };
    byId("time").value = time;
    byId("clock").textContent = this.seconds(time);
    byId("readout").replaceChildren(
      speed(view.scene.track, view.colours.total, view.other ? "A" : view.scene.frame),
      running ? speed(ghost, view.colours.ghost, `${this.ghosts.label} (ghost)`) : "",
    );
    const alerts = [
      running && branch?.leftRangeAt != null && time >= branch.leftRangeAt && `The ghost left the range of ${called(branch.leftRangeJoint)} at ${this.seconds(branch.leftRangeAt)}.`,
      branch?.stopped && time >= ghostTimes.at(-1) && `The ghost stopped. ${branch.stopped}`,
      view.unreliable && time >= view.unreliable[0] && time <= view.unreliable[1] && view.unreliable[2],
    ];
    byId("alerts").replaceChildren(...alerts.filter(Boolean).map((text) => element("div", {}, text)));
    if (this.scene) {
      this.scene.show(time, running);
      showKey(this.scene);
    }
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
