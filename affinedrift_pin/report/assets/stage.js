// The controls of the 3D view, and its key.

const called = (name) => view.words?.[name] ?? name;

function addViewControls(report) {
  const { scene } = report;
  const refresh = () => report.seek(report.time);
  const views = Object.entries(view.scene.views);
  const look = (direction) => {
    scene.look(direction);
    refresh();
  };
  byId("views").append(...views.map(([name, direction]) => element("button", { onclick: () => look(direction) }, name)));
  scene.look(views[0][1]);
  const isOnGround = view.scene.groundForces?.length > 0;
  const option = (id, label, set, property) => checkbox(id, label, set[property], (on) => {
    set[property] = on;
    refresh();
  });
  const options = {
    arrows: option("with-drift", "with its drift", scene.accelerations, "hasDrift"),
    ground: option("by-source", "by source", scene.groundForces, "bySource"),
  };
  const layers = [
    ["ghost", "Ghost", true, view.ghosts.length || view.other],
    ["paths", "Paths", true, true],
    ["arrows", "Acceleration", !view.other && !isOnGround, true],
    ["ground", "Ground forces", isOnGround && !view.other, isOnGround],
    ["forces", view.scene.forceLabel, false, view.scene.forces.length],
    ["attainable", "Attainable set", false, view.scene.attainable],
    ["markers", "Markers", false, view.scene.markers],
  ];
  for (const [name, label, on, available] of layers) {
    scene.layers[name].visible = on;
    const toggle = (visible) => {
      scene.layers[name].visible = visible;
      refresh();
    };
    if (available) byId("layers").append(element("span", {}, checkbox(`layer-${name}`, label, on, toggle), options[name] ?? ""));
  }
  const size = element("input", { id: "arrow-size", type: "range", min: -1.05, max: 2.1, step: 0.35, value: 0 });
  size.oninput = () => {
    scene.zoom = 10 ** Number(size.value);
    refresh();
  };
  byId("layers").append(element("label", {}, "Arrow size ", size));
  // A finger on the view scrolls the page, until the reader asks to turn the model instead.
  byId("turn").onclick = () => (byId("turn").ariaPressed = String(byId("viewer").classList.toggle("turning")));
  addVideoButton(report);
}

function showKey({ layers, gridStep }) {
  const entries = new Map();
  const scales = [];
  for (const set of [layers.arrows, layers.ground, layers.forces]) {
    const total = set === layers.ground ? "ground force" : set.hasDrift === false ? "all the inputs" : "total";
    for (const arrow of set.visible ? set.children.filter(({ visible }) => visible) : []) {
      entries.set(arrow.name === "total" ? total : called(arrow.name), arrow.colour);
    }
    if (set.visible || (set === layers.arrows && layers.attainable.visible)) scales.push(`${Number((set.perMetre * gridStep).toPrecision(3))} ${set.unit}`);
  }
  if (layers.attainable.visible) entries.set("attainable set", ATTAINABLE_COLOUR);
  byId("key").replaceChildren(
    ...[...entries].map(([name, colour]) => element("li", {}, swatch(colour), name)),
    element("li", {}, `one square: ${[`${gridStep} m`, ...scales].join(", ")}`),
  );
}
