// Sets of arrows in the 3D view. Each has one scale, which gives way when its arrows would leave the picture.

const ARROW_REACH = 0.25; // of the scene's size, for the longest arrow of the whole motion
const GROUND_REACH = 0.45; // of the body's size, for the largest force of the ground
const GROUND_COLOUR = "#d1242f";
const ATTAINABLE_COLOUR = "#44AA99";

const atRow = (low) => ({ low, high: low, share: 0 });

/** The next of 1, 2, 5, 10, 20 and so on. */
const nextScale = (scale) => roundScale(2.2 * scale);

/** A subclass has `segments(at)`: for each arrow its base point, and its two ends from there in the set's own unit. */
class ArrowSet extends THREE.Group {
  /** `longest` is the length (m) of the longest arrow of the whole motion. */
  constructor(scene, unit, longest = ARROW_REACH * scene.size) {
    super();
    Object.assign(this, { scene, unit, longest, peaks: new Map(), perMetre: 1 });
  }

  /** Further offsets from the first base point that have to stay in view. */
  extremes(at) {
    return [];
  }

  reach(at) {
    return [...this.segments(at).map(({ to }) => to), ...this.extremes(at)].reduce((most, end) => Math.max(most, end.length()), 1e-9);
  }

  /** The scale that suits the whole motion. `mode` names what is being shown. */
  usualScale(mode) {
    if (!this.peaks.has(mode)) {
      const rows = Array.from({ length: this.scene.data.track.time.shape[0] }, (_, row) => this.reach(atRow(row)) || 0);
      this.peaks.set(mode, Math.max(1e-9, ...rows));
    }
    return roundScale(this.peaks.get(mode) / (this.longest * this.scene.zoom));
  }

  /** Sets `perMetre`, which is what one metre of arrow stands for, and places the arrows. */
  place(at, mode = "") {
    const segments = this.segments(at);
    const inMetres = (base, offset) => offset.clone().divideScalar(this.perMetre).add(base);
    const ends = [...segments, ...this.extremes(at).map((to) => ({ base: segments[0].base, to }))];
    const seen = ends.filter(({ base, to }) => Number.isFinite(to.length()) && this.scene.sees([base]));
    this.perMetre = this.usualScale(mode);
    while (!this.scene.sees(seen.map(({ base, to }) => inMetres(base, to)))) this.perMetre = nextScale(this.perMetre);
    for (const arrow of this.children) arrow.visible = false;
    for (const { arrow, base, from, to } of segments) {
      arrow.visible = true;
      arrow.place(inMetres(base, from), inMetres(base, to));
    }
  }

  addArrow(name, colour, radius = (name === "total" ? 0.0017 : 0.0028) * this.scene.size) {
    const arrow = new Arrow(colour, radius);
    this.add(Object.assign(arrow, { name, colour }));
  }
}

/** The leading frame's drift and increments, tip to tail, and their total. */
class Accelerations extends ArrowSet {
  constructor(scene) {
    super(scene, "m/s²");
    this.hasDrift = true;
    for (const name of scene.data.arrows.names) this.addArrow(name, view.colours[name]);
    const ball = new THREE.SphereGeometry(1, 48, 32);
    this.directions = ball.attributes.position.clone();
    this.attainable = new THREE.Mesh(ball, material(ATTAINABLE_COLOUR, 0.22, { flatShading: true, side: THREE.DoubleSide }));
    this.attainable.frustumCulled = false;
  }

  segments(at) {
    const base = this.scene.solid.tip.position;
    const arrows = this.children.slice(0, -1).map((arrow, k) => ({ arrow, step: vector(sample(this.scene.data.arrows.vectors, at, k)) }));
    let tail = new THREE.Vector3();
    const chain = arrows.slice(this.hasDrift ? 0 : 1).map(({ arrow, step }) => ({ arrow, base, from: tail, to: (tail = step.add(tail)) }));
    const total = vector(sample(this.scene.data.arrows.vectors, at, arrows.length));
    return [...chain, { arrow: this.children.at(-1), base, from: new THREE.Vector3(), to: total.sub(this.leftOut(at)) }];
  }

  leftOut(at) {
    return this.hasDrift ? new THREE.Vector3() : vector(sample(this.scene.data.arrows.vectors, at, 0));
  }

  /** The attainable set's farthest corner in each direction has every input at the bound that pushes that way. */
  corners(at, directions) {
    const entry = this.scene.data.attainable;
    const [centre, ...generators] = Array.from({ length: entry.shape[1] }, (_, k) => vector(sample(entry, at, k)));
    centre.sub(this.leftOut(at));
    return directions.map((way) => generators.reduce((sum, push) => sum.addScaledVector(push, push.dot(way) < 0 ? -1 : 1), centre.clone()));
  }

  extremes(at) {
    const diagonals = Array.from({ length: 8 }, (_, k) => vector([1, 2, 4].map((bit) => (k & bit ? 1 : -1))));
    return this.attainable.visible ? this.corners(at, diagonals) : [];
  }

  show(at) {
    if (!this.visible && !this.attainable.visible) return;
    this.place(at, `${this.hasDrift} ${this.attainable.visible}`);
    if (!this.attainable.visible) return;
    const points = this.attainable.geometry.attributes.position;
    const directions = Array.from({ length: points.count }, (_, k) => new THREE.Vector3().fromBufferAttribute(this.directions, k));
    this.corners(at, directions).forEach((corner, k) => points.setXYZ(k, ...corner.divideScalar(this.perMetre).add(this.scene.solid.tip.position).toArray()));
    points.needsUpdate = true;
  }
}

/** Forces at their own points. Those of one chain are laid tip to tail. */
class Forces extends ArrowSet {
  /** `lookOf` gives a force's colour and, if it is not the usual one, its arrow's radius. */
  constructor(scene, forces, lookOf, longest) {
    super(scene, "N", longest);
    Object.assign(this, { forces, bySource: false });
    forces.forEach((force, k) => this.addArrow(force.name, ...lookOf(force, k)));
    // A foot's force runs up inside the leg, where it could not be seen.
    this.traverse((node) => node.isMesh && Object.assign(node.material, { depthTest: false, transparent: true }));
  }

  segments(at) {
    const tails = new Map();
    return this.forces.flatMap((force, k) => {
      if (force.chain && !this.bySource) return [];
      const from = (force.chain && tails.get(force.chain)) || new THREE.Vector3();
      const to = vector(sample(force.vectors, at)).add(from);
      tails.set(force.chain, to);
      return { arrow: this.children[k], base: vector(sample(force.points, at)), from, to };
    });
  }

  show(at) {
    if (this.visible && this.forces.length) this.place(at, `${this.bySource}`);
  }
}

/** The ground's force on each foot. It is drawn to the body's size, since a long walk makes the scene far larger. */
function groundForces(scene) {
  const lookOf = ({ name }) =>
    name === "total" ? [GROUND_COLOUR, 0.008 * scene.bodySize] : [view.colours[name] ?? view.colours.others, 0.005 * scene.bodySize];
  return new Forces(scene, scene.data.groundForces ?? [], lookOf, GROUND_REACH * scene.bodySize);
}
