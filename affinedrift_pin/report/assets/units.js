// Speeds in the unit that the reader chose. A text holds each in full and in m/s, between marks: ⟦36.4321⟧ ⟦m/s⟧.

const PER_METRE_A_SECOND = { "m/s": 1, mph: 3600 / 1609.344, "km/h": 3.6 };
const MARKED_SPEED = /⟦(\+?)(-?[\d.]+(?:e[-+]\d+)?)(?::(\d+))?⟧/g;
const AT_REST = 5e-5; // m/s

const speeds = {
  unit: "m/s",
  listeners: [],

  get factor() {
    return PER_METRE_A_SECOND[this.unit];
  },

  figure(value) {
    return `${rounded(Math.abs(value) < AT_REST ? 0 : value * this.factor)} ${this.unit}`;
  },

  inText(text) {
    const written = (_, plus, number, decimals) => {
      const value = Number(number) * this.factor;
      const digits = decimals === undefined ? rounded(value) : fixed(value, Number(decimals));
      return digits.startsWith("-") ? digits : plus + digits;
    };
    return text.replace(MARKED_SPEED, written).replaceAll("⟦m/s⟧", this.unit);
  },

  /** Calls `show` now, and again whenever the unit changes. */
  follow(show) {
    this.listeners.push(show);
    show();
  },

  choice() {
    const options = Object.keys(PER_METRE_A_SECOND).map((unit) => element("option", {}, unit));
    const select = element("select", { id: "speed-unit", ariaLabel: "Unit of speed" }, ...options);
    select.onchange = () => {
      this.unit = select.value;
      for (const listener of this.listeners) listener();
    };
    return select;
  },
};

/** An element whose text follows the unit of speed. `text` may be a function, for a text that changes. */
function sentence(tag, className, text) {
  const node = element(tag, { className });
  node.refresh = () => (node.textContent = speeds.inText(typeof text === "function" ? text() : text));
  speeds.follow(node.refresh);
  return node;
}
