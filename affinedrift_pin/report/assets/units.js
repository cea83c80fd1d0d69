// Speeds in the unit that the reader chose. The data is in m/s.

const PER_METRE_A_SECOND = { "m/s": 1, mph: 3600 / 1609.344, "km/h": 3.6 };

const speeds = {
  unit: "m/s",
  listeners: [],

  get factor() {
    return PER_METRE_A_SECOND[this.unit];
  },

  figure(value) {
    return `${figure(value * this.factor)} ${this.unit}`;
  },

  /** A number keeps the decimals that it had, except that three digits are enough. */
  converted(number) {
    const value = Number(number) * this.factor;
    const decimals = Math.abs(value) >= 100 ? 0 : (number.split(".")[1] ?? "").length;
    return this.factor === 1 ? number : (number.startsWith("+") ? "+" : "") + value.toFixed(decimals);
  },

  inText(text) {
    return text.replace(/([-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?) m\/s(?![²\w/])/g, (_, number) => `${this.converted(number)} ${this.unit}`);
  },

  /** A node whose text follows the unit. */
  follow(node, text) {
    this.listeners.push(() => (node.textContent = text()));
    node.textContent = text();
    return node;
  },

  choice() {
    const select = element("select", { id: "speed-unit", ariaLabel: "Unit of speed" }, ...Object.keys(PER_METRE_A_SECOND).map((unit) => element("option", {}, unit)));
    select.onchange = () => {
      this.unit = select.value;
      for (const listener of this.listeners) listener();
    };
    return select;
  },
};

const sentence = (tag, className, text) => speeds.follow(element(tag, { className }), () => speeds.inText(text));
