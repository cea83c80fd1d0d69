// Saving the 3D view as a video. The browser records it while it plays once, at the chosen speed.

const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm;codecs=vp9", "video/webm"];
const VIDEO_WIDTH = 1280;

/** One frame: the view, and under it the clock, the speeds and the key, which the page shows as text. */
function paintFrame(context, viewer, viewHeight) {
  const { width, height } = context.canvas;
  context.fillStyle = "#f4f6f9";
  context.fillRect(0, 0, width, height);
  viewer.render();
  context.drawImage(viewer.renderer.domElement, 0, 0, width, viewHeight);
  const rows = [[byId("clock"), ...byId("readout").children], [...byId("key").children]];
  let y = viewHeight + 30;
  rows.forEach((entries, row) => {
    context.font = `${row ? 17 : 24}px system-ui, sans-serif`;
    let x = 16;
    for (const entry of entries) {
      const colour = entry.querySelector(".swatch")?.style.borderTopColor;
      const length = context.measureText(entry.textContent).width + (colour ? 28 : 0);
      if (x + length > width) [x, y] = [16, y + 24];
      context.fillStyle = colour ?? "transparent";
      context.fillRect(x, y - 9, 22, 5);
      context.fillStyle = "#1b1f24";
      context.fillText(entry.textContent, x + (colour ? 28 : 0), y);
      x += length + 22;
    }
    y += 30;
  });
}

async function saveVideo(report) {
  const { viewer } = report.scene;
  const viewHeight = 2 * Math.round(VIDEO_WIDTH / viewer.camera.aspect / 2);
  const canvas = element("canvas", { width: VIDEO_WIDTH, height: viewHeight + 120 });
  const mimeType = VIDEO_TYPES.find((type) => MediaRecorder.isTypeSupported(type)) ?? "";
  const recorder = new MediaRecorder(canvas.captureStream(30), { mimeType, videoBitsPerSecond: 8e6 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const paintWhile = async (condition) => {
    do {
      paintFrame(canvas.getContext("2d"), viewer, viewHeight);
      await new Promise(requestAnimationFrame);
    } while (condition());
  };
  const hold = (end) => paintWhile(() => performance.now() < end);
  const usualRatio = viewer.renderer.getPixelRatio();
  viewer.renderer.setPixelRatio(VIDEO_WIDTH / byId("viewer").clientWidth);
  report.scrub(report.first);
  recorder.start();
  await hold(performance.now() + 400);
  report.play(true);
  await paintWhile(() => report.playing);
  await hold(performance.now() + 600);
  recorder.stop();
  viewer.renderer.setPixelRatio(usualRatio);
  viewer.set_dirty();
  const video = await recorded;
  const download = `${fileName(view.title)}.${video.type.includes("mp4") ? "mp4" : "webm"}`;
  element("a", { href: URL.createObjectURL(video), download }).click();
}
