// The 3D view. Meshcat draws it; this file places everything for a given time.

const FORCE_COLOURS = ["#117733", "#AA4499", "#1b1f24"];
const FIELD_OF_VIEW = 30;

/** A force plate's top, from its four corners in turn. */
function plate(corners) {
  const points = corners.map(vector);
  const top = new THREE.BufferGeometry().setFromPoints([0, 1, 2, 0, 2, 3].map((k) => points[k]));
  const look = { color: 0x7da7c9, transparent: true, opacity: 0.6, depthWrite: false, side: THREE.DoubleSide };
  const edge = new THREE.BufferGeometry().setFromPoints([...points, points[0]]);
  return new THREE.Mesh(top, new THREE.MeshBasicMaterial(look)).add(new THREE.Line(edge, new THREE.LineBasicMaterial({ color: 0x3d6a8f })));
}

class Scene {
  constructor(container) {
    this.data = view.scene;
    this.viewer = this.createViewer(container);
    this.up = vector(this.data.up);
    this.world = new THREE.Group();
    this.world.quaternion.setFromUnitVectors(this.up, new THREE.Vector3(0, 0, 1));
    this.viewer.scene.add(this.world);
    this.outline = [view.scene, view.other].filter(Boolean).flatMap(({ outline, up }) =>
      Array.from({ length: outline.shape[0] }, (_, k) => new THREE.Vector3().fromArray(numbers(outline), 3 * k).applyQuaternion(this.upright(up))));
    this.ghostTurn = this.upright((view.other ?? this.data).up);
    const box = new THREE.Box3().setFromPoints(this.outline);
    this.centre = box.getCenter(new THREE.Vector3());
    this.size = box.getSize(new THREE.Vector3()).length() || 1;
    this.zoom = 1;

    this.solid = new Figure(this.viewer, this.data, this.size);
    this.solid.place(this.data.track, 0);
    this.bodySize = this.solid.extent() || this.size;
    this.ghost = new Figure(this.viewer, view.other ?? this.data, this.size, view.colours.ghost);
    this.accelerations = new Accelerations(this);
    this.forces = new Forces(this, this.data.forces, (force, k) => [FORCE_COLOURS[k % FORCE_COLOURS.length]]);
    this.groundForces = groundForces(this);
    this.layers = {
      ghost: new THREE.Group(),
      paths: new THREE.Group(),
      markers: new THREE.Group(),
      arrows: this.accelerations,
      attainable: this.accelerations.attainable,
      forces: this.forces,
      ground: this.groundForces,
    };
    this.layers.ghost.add(this.ghost).quaternion.copy(this.ghostTurn);
    this.layers.paths.add(this.path(this.data.track, view.colours.total));
    this.world.add(this.solid, this.ground(), ...(this.data.plates ?? []).map(plate), ...Object.values(this.layers));
    const dot = new THREE.SphereGeometry(0.0045 * this.size, 10, 8);
    for (let k = 0; k < (this.data.markers?.shape[1] ?? 0); k++) {
      this.layers.markers.add(new THREE.Mesh(dot, material("#D55E00", 1, { depthTest: false, transparent: true })));
    }
  }

  /** The turn that stands a run upright in this scene. A second run's model may have another axis up. */
  upright(up) {
    return new THREE.Quaternion().setFromUnitVectors(vector(up), this.up);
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

  follow(track) {
    if (this.ghostPath) {
      this.layers.paths.remove(this.ghostPath);
      this.ghostPath.geometry.dispose();
    }
    this.ghostTrack = track;
    this.layers.paths.add((this.ghostPath = this.path(track, view.colours.ghost)));
    this.ghostPath.quaternion.copy(this.ghostTurn);
  }

  show(time, ghostVisible) {
    const at = locate(numbers(this.data.track.time), time);
    this.solid.place(this.data.track, time);
    this.ghost.visible = ghostVisible;
    if (ghostVisible) this.ghost.place(this.ghostTrack, time);
    for (const set of [this.accelerations, this.forces, this.groundForces]) set.show(at);
    this.layers.markers.children.forEach((marker, k) => {
      const point = sample(this.data.markers, at, k);
      marker.visible = !Number.isNaN(point[0]);
      if (marker.visible) marker.position.fromArray(point);
    });
    this.viewer.set_dirty();
  }

  /** Whether the camera sees all of these points, which are in the model's world axes. */
  sees(points) {
    const { camera, scene } = this.viewer;
    scene.updateMatrixWorld(true);
    return points.every((point) => {
      const { x, y, z } = this.world.localToWorld(point.clone()).project(camera);
      return Math.max(Math.abs(x), Math.abs(y)) < 0.99 && Math.abs(z) < 1;
    });
  }

  /** Look from a direction in world axes, from just far enough to take in the whole motion. */
  look(direction) {
    const { camera, controls } = this.viewer;
    const back = vector(direction).normalize();
    const right = this.up.clone().cross(back).normalize();
    const above = back.clone().cross(right);
    const slope = Math.tan((FIELD_OF_VIEW * Math.PI) / 360) / 1.12;
    const distance = this.outline.reduce((farthest, point) => {
      const offset = point.clone().sub(this.centre);
      const across = Math.max(Math.abs(offset.dot(above)), Math.abs(offset.dot(right)) / camera.aspect);
      return Math.max(farthest, offset.dot(back) + across / slope);
    }, 0.1 * this.size);
    this.viewer.scene.updateMatrixWorld(true);
    Object.assign(camera, { fov: FIELD_OF_VIEW, near: 0.01 * this.size, far: 100 * this.size });
    controls.target.copy(this.world.localToWorld(this.centre.clone()));
    camera.position.copy(this.world.localToWorld(this.centre.clone().addScaledVector(back, distance)));
    controls.update();
    camera.updateProjectionMatrix();
    this.viewer.set_dirty();
  }
}
