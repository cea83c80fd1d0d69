// The 3D view. Meshcat builds the shapes and draws them; this file places them for a given time.

const { THREE } = MeshCat;
const vector = (values) => new THREE.Vector3(...values.slice(0, 3));
const AXIS_OF_SHAPES = new THREE.Vector3(0, 1, 0);
const FORCE_COLOURS = ["#117733", "#AA4499", "#1b1f24"];
const FIELD_OF_VIEW = 30;

function material(colour, opacity = 1, extra = {}) {
  const see = opacity < 1 ? { transparent: true, opacity, depthWrite: false } : {};
  return new THREE.MeshPhongMaterial({ color: colour, shininess: 8, ...see, ...extra });
}

/** Stretch a unit shape that lies along y so that it runs from one point to another. */
function span(mesh, from, to, radius) {
  const along = to.clone().sub(from);
  mesh.visible = along.length() > 1e-6;
  if (!mesh.visible) return;
  mesh.position.copy(from).addScaledVector(along, 0.5);
  mesh.scale.set(radius, along.length(), radius);
  mesh.quaternion.setFromUnitVectors(AXIS_OF_SHAPES, along.normalize());
}

class Arrow extends THREE.Group {
  constructor(colour, radius, opacity = 1) {
    super();
    this.radius = radius;
    this.shaft = new THREE.Mesh(new THREE.CylinderGeometry(1, 1, 1, 12), material(colour, opacity));
    this.head = new THREE.Mesh(new THREE.CylinderGeometry(0, 1, 1, 14), this.shaft.material);
    this.add(this.shaft, this.head);
  }

  place(from, to) {
    const length = from.distanceTo(to);
    const headLength = Math.min(7 * this.radius, 0.5 * length);
    const neck = to.clone().lerp(from, headLength / (length || 1));
    span(this.shaft, from, neck, this.radius);
    span(this.head, neck, to, Math.max(1.2 * this.radius, 0.38 * headLength));
    this.tip = to;
  }
}

/** One copy of the model, with the chosen frame's marker and any scenery that moves with it. */
class Figure extends THREE.Group {
  constructor(viewer, data, size, ghostColour) {
    super();
    this.data = data;
    // The ghost's depth is drawn first, so that it reads as one shell. It is set back a little, so that it
    // does not tint the body where the two coincide.
    const behind = { polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 400 };
    const ghost = ghostColour && material(ghostColour, 0.42, behind);
    const depthOnly = new THREE.MeshBasicMaterial({ colorWrite: false, transparent: true, ...behind });
    this.bodies = Figure.shapes(viewer, data).map((body, index) => {
      const copy = new THREE.Group().add(body.clone());
      if (ghost) {
        copy.add(body.clone());
        [depthOnly, ghost].forEach((look, pass) => {
          copy.children[pass].traverse((node) => node.isMesh && Object.assign(node, { material: look, renderOrder: 1 + pass }));
        });
      }
      copy.visible = !(ghost && data.fixed[index]);
      return copy;
    });
    this.tip = new THREE.Mesh(new THREE.SphereGeometry(0.005 * size, 12, 8), material(ghostColour ?? view.colours.total));
    this.add(...this.bodies, this.tip);
    this.props = (ghost ? [] : data.props).map((prop) => {
      const look = material(new THREE.Color(...prop.rgba.slice(0, 3)));
      const make = (count, shape) => Array.from({ length: count }, () => new THREE.Mesh(shape, look));
      const balls = make(prop.points.shape[1], new THREE.SphereGeometry(prop.radius, 16, 12));
      const rods = make(balls.length - 1, new THREE.CylinderGeometry(1, 1, 1, 16));
      this.add(...balls, ...rods);
      return { ...prop, balls, rods };
    });
  }

  static shapes(viewer, data) {
    if (!data.shapes) {
      for (const command of data.commands) viewer.handle_command_bytearray(bytes(command));
      data.shapes = Array.from({ length: data.bodies }, (_, body) => {
        const shapes = viewer.scene_tree.find(["meshcat", "model", String(body)]).object;
        shapes.traverse((node) => {
          if (!node.isMesh) return;
          node.material.shininess = 8;
          if (!node.geometry.attributes.normal) node.geometry.computeVertexNormals();
          node.material.flatShading = node.geometry.type === "BufferGeometry";
        });
        return shapes.clone();
      });
      viewer.delete_path(["meshcat"]);
    }
    return data.shapes;
  }

  place(track, time) {
    const at = locate(numbers(track.time), time);
    [...this.bodies, this.tip].forEach((body, index) => {
      const [before, after] = [0, 1].map((share) => sample(track.poses, { ...at, share }, index));
      body.position.lerpVectors(vector(before), vector(after), at.share);
      body.quaternion.fromArray(before, 3).slerp(new THREE.Quaternion().fromArray(after, 3), at.share);
    });
    for (const { points, radius, balls, rods } of this.props) {
      balls.forEach((ball, k) => ball.position.fromArray(sample(points, at, k)));
      rods.forEach((rod, k) => span(rod, balls[k].position, balls[k + 1].position, radius));
    }
  }
}

class Scene {
  constructor(container) {
    this.data = view.scene;
    this.viewer = this.createViewer(container);
    this.up = vector(this.data.up);
    this.world = new THREE.Group();
    this.world.quaternion.setFromUnitVectors(this.up, new THREE.Vector3(0, 0, 1));
    this.viewer.scene.add(this.world);
    const outline = numbers(this.data.outline);
    this.outline = Array.from({ length: outline.length / 3 }, (_, k) => new THREE.Vector3().fromArray(outline, 3 * k));
    const box = new THREE.Box3().setFromPoints(this.outline);
    this.centre = box.getCenter(new THREE.Vector3());
    this.size = box.getSize(new THREE.Vector3()).length() || 1;
    this.zoom = 1;

    this.solid = new Figure(this.viewer, this.data, this.size);
    this.ghost = new Figure(this.viewer, view.other ?? this.data, this.size, view.colours.ghost);
    this.layers = Object.fromEntries(["ghost", "paths", "arrows", "forces", "ground", "attainable", "markers"].map((name) => [name, new THREE.Group()]));
    this.layers.ghost.add(this.ghost);
    this.layers.paths.add(this.path(this.data.track, view.colours.total));
    this.world.add(this.solid, this.ground(), ...Object.values(this.layers));
    this.addArrows();
    this.addAttainableSet();
    const dot = new THREE.SphereGeometry(0.0045 * this.size, 10, 8);
    for (let k = 0; k < (this.data.markers?.shape[1] ?? 0); k++) {
      this.layers.markers.add(new THREE.Mesh(dot, material("#D55E00", 1, { depthTest: false, transparent: true })));
    }
  }

  createViewer(container) {
    const viewer = new MeshCat.Viewer(container);
    // The stock viewer makes itself as tall as the window.
    const resize = viewer.set_3d_pane_size.bind(viewer);
    viewer.set_3d_pane_size = () => resize(container.clientWidth, container.clientHeight);
    viewer.set_3d_pane_size();
    viewer.renderer.shadowMap.enabled = false;
    viewer.hide_background();
    for (const name of ["Grid", "Axes", "Lights"]) viewer.set_property([name], "visible", false);
    const lamp = new THREE.DirectionalLight(0xffffff, 0.45);
    lamp.position.set(0.5, 0.8, 0);
    lamp.target.position.set(0, 0, -1);
    viewer.camera.add(lamp, lamp.target);
    viewer.scene.add(new THREE.HemisphereLight(0xffffff, 0x8a8f98, 0.75));
    viewer.scene.children.at(-1).position.set(0, 0, 1);
    viewer.controls.enableKeys = false;
    return viewer;
  }

  ground() {
    this.gridStep = roundScale(this.size / 8);
    const grid = new THREE.GridHelper(12 * this.gridStep, 12, 0xc3cad3, 0xc3cad3);
    const floor = new THREE.Mesh(
      new THREE.PlaneGeometry(12 * this.gridStep, 12 * this.gridStep).rotateX(-Math.PI / 2),
      new THREE.MeshBasicMaterial({ color: 0xdde3e6, transparent: true, opacity: 0.55, depthWrite: false }),
    );
    floor.renderOrder = -1;
    grid.add(floor);
    const normal = vector(this.data.floorNormal ?? this.data.up);
    grid.quaternion.setFromUnitVectors(AXIS_OF_SHAPES, normal);
    grid.position.copy(this.centre).addScaledVector(normal, this.data.floor - this.centre.dot(normal));
    return grid;
  }

  path(track, colour) {
    const rows = Array.from({ length: track.poses.shape[0] }, (_, low) => ({ low, high: low, share: 0 }));
    const points = rows.map((at) => vector(sample(track.poses, at, track.poses.shape[1] - 1)));
    return new THREE.Line(new THREE.BufferGeometry().setFromPoints(points), new THREE.LineBasicMaterial({ color: colour }));
  }

  addArrows() {
    const radius = 0.0028 * this.size;
    const { names, vectors } = this.data.arrows;
    this.arrows = names.map((name) => new Arrow(view.colours[name], name === "total" ? 0.6 * radius : radius));
    this.layers.arrows.add(...this.arrows);
    this.forces = this.data.forces.map((_, k) => new Arrow(FORCE_COLOURS[k % FORCE_COLOURS.length], radius));
    for (const arrow of this.forces) this.layers.forces.add(arrow);
    const largest = (entry) => numbers(entry).reduce((most, value) => Math.max(most, Math.abs(value)), 1e-9);
    // The chain of arrows can stray far beyond the total, and all of it should stay in view.
    this.peakAcceleration = 1e-9;
    for (let low = 0; low < vectors.shape[0]; low++) {
      const tail = new THREE.Vector3();
      for (let k = 0; k < names.length - 1; k++) {
        tail.add(vector(sample(vectors, { low, high: low, share: 0 }, k)));
        this.peakAcceleration = Math.max(this.peakAcceleration, tail.length());
      }
    }
    this.peakForce = Math.max(1e-9, ...this.data.forces.map((force) => largest(force.vectors)));
  }

  /** What one metre of arrow stands for. */
  get scales() {
    const metres = 0.22 * this.size * this.zoom;
    return { acceleration: roundScale(this.peakAcceleration / metres), force: roundScale(this.peakForce / metres) };
  }

  addAttainableSet() {
    const shape = new THREE.SphereGeometry(1, 48, 32);
    this.directions = shape.attributes.position.clone();
    this.attainable = new THREE.Mesh(shape, material("#44AA99", 0.22, { flatShading: true, side: THREE.DoubleSide }));
    this.attainable.frustumCulled = false;
    this.layers.attainable.add(this.attainable);
  }

  /** In each direction, the farthest corner has every input at the bound that pushes that way. */
  placeAttainableSet(at, origin) {
    const entry = this.data.attainable;
    const [centre, ...generators] = Array.from({ length: entry.shape[1] }, (_, k) => vector(sample(entry, at, k)));
    const corners = this.attainable.geometry.attributes.position;
    for (let k = 0; k < corners.count; k++) {
      const direction = new THREE.Vector3().fromBufferAttribute(this.directions, k);
      const corner = generators.reduce((sum, push) => sum.addScaledVector(push, push.dot(direction) < 0 ? -1 : 1), centre.clone());
      corners.setXYZ(k, ...corner.divideScalar(this.scales.acceleration).add(origin).toArray());
    }
    corners.needsUpdate = true;
  }

  follow(track) {
    if (this.ghostPath) {
      this.layers.paths.remove(this.ghostPath);
      this.ghostPath.geometry.dispose();
    }
    this.ghostTrack = track;
    this.layers.paths.add((this.ghostPath = this.path(track, view.colours.ghost)));
  }

  show(time, ghostVisible) {
    const at = locate(numbers(this.data.track.time), time);
    this.solid.place(this.data.track, time);
    this.ghost.visible = ghostVisible;
    if (ghostVisible) this.ghost.place(this.ghostTrack, time);
    const origin = this.solid.tip.position;
    let tail = origin;
    this.arrows.forEach((arrow, k) => {
      const from = k === this.arrows.length - 1 ? origin : tail;
      tail = vector(sample(this.data.arrows.vectors, at, k)).divideScalar(this.scales.acceleration).add(from);
      arrow.place(from, tail);
    });
    this.data.forces.forEach((force, k) => {
      const from = vector(sample(force.points, at));
      this.forces[k].place(from, vector(sample(force.vectors, at)).divideScalar(this.scales.force).add(from));
    });
    if (this.data.attainable && this.layers.attainable.visible) this.placeAttainableSet(at, origin);
    this.layers.markers.children.forEach((marker, k) => {
      const point = sample(this.data.markers, at, k);
      marker.visible = !Number.isNaN(point[0]);
      if (marker.visible) marker.position.fromArray(point);
    });
    this.viewer.set_dirty();
  }

  /** Look from a direction in world axes, from just far enough to take in the whole motion. */
  look(direction) {
    const { camera, controls } = this.viewer;
    const back = vector(direction).normalize();
    const right = this.up.clone().cross(back).normalize();
    const above = back.clone().cross(right);
    const slope = Math.tan((FIELD_OF_VIEW * Math.PI) / 360) / 1.07;
    const distance = this.outline.reduce((farthest, point) => {
      const offset = point.clone().sub(this.centre);
      const across = Math.max(Math.abs(offset.dot(above)), Math.abs(offset.dot(right)) / camera.aspect);
      return Math.max(farthest, offset.dot(back) + across / slope);
    }, 0.1 * this.size);
    this.viewer.scene.updateMatrixWorld(true);
    Object.assign(camera, { fov: FIELD_OF_VIEW, near: 0.01 * this.size, far: 100 * this.size });
    controls.target.copy(this.world.localToWorld(this.centre.clone()));
    camera.position.copy(this.world.localToWorld(this.centre.clone().addScaledVector(back, distance)));
    this.viewer.set_dirty();
  }
}
