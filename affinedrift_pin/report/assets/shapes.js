// The things in the 3D view: arrows, and copies of the model. Meshcat builds the model's shapes.

const { THREE } = MeshCat;
const vector = (values) => new THREE.Vector3(...values.slice(0, 3));
const AXIS_OF_SHAPES = new THREE.Vector3(0, 1, 0);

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
      return { ...prop, balls, rods, look };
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

  /** The diagonal (m) of the box around the bodies that move, as they now stand. */
  extent() {
    const box = new THREE.Box3();
    this.bodies.forEach((body, index) => this.data.fixed[index] || box.expandByObject(body));
    return box.getSize(new THREE.Vector3()).length();
  }

  place(track, time) {
    const at = locate(numbers(track.time), time);
    [...this.bodies, this.tip].forEach((body, index) => {
      const [before, after] = [0, 1].map((share) => sample(track.poses, { ...at, share }, index));
      body.position.lerpVectors(vector(before), vector(after), at.share);
      body.quaternion.fromArray(before, 3).slerp(new THREE.Quaternion().fromArray(after, 3), at.share);
    });
    for (const { points, radius, balls, rods, look, rgba, strength } of this.props) {
      if (strength) {
        // Most muscles work at under a third of their strength, so the root spreads them out.
        const share = Math.sqrt(sample(strength, at, 0)[0]);
        look.color.setRGB(0.62, 0.66, 0.72).lerp(new THREE.Color(...rgba.slice(0, 3)), share);
      }
      balls.forEach((ball, k) => ball.position.fromArray(sample(points, at, k)));
      rods.forEach((rod, k) => span(rod, balls[k].position, balls[k + 1].position, radius));
    }
  }
}
