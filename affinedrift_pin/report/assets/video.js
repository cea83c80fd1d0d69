// Saving the 3D view as a video. Each frame is drawn and encoded in turn, however long that takes.

// H.264 plays everywhere, and its baseline profile keeps the frames in order. VP9 is for browsers that lack it.
const VIDEO_CODECS = ["avc1.420028", "vp09.00.40.08"];
const FRAME_RATE = 30;
const HELD_FRAMES = 15; // at each end, so that the first and the last posture can be seen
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

async function encoderSettings(width, height) {
  for (const codec of VIDEO_CODECS) {
    const settings = { codec, width, height, framerate: FRAME_RATE, bitrate: 6e6, latencyMode: "quality", avc: { format: "annexb" } };
    if ((await VideoEncoder.isConfigSupported(settings)).supported) return settings;
  }
  throw new Error("this browser can encode neither H.264 nor VP9");
}

/** The time of each frame, at the chosen speed of playback. */
function frameTimes({ first, last }) {
  const steps = Math.ceil(((last - first) * FRAME_RATE) / Number(byId("rate").value) - 1e-6) || 1;
  const moving = Array.from({ length: steps + 1 }, (_, k) => first + ((last - first) * k) / steps);
  return [...Array(HELD_FRAMES).fill(first), ...moving, ...Array(HELD_FRAMES).fill(last)];
}

/** `goesOn` is told the share that is done, and may return false to give up. */
async function saveVideo(report, goesOn) {
  const { viewer } = report.scene;
  // The baseline profile's level allows 1280 by 1600 pixels, which a phone's tall view would pass.
  const viewHeight = 2 * Math.round(Math.min(1400, VIDEO_WIDTH / viewer.camera.aspect) / 2);
  const canvas = element("canvas", { width: VIDEO_WIDTH, height: viewHeight + 120 });
  const settings = await encoderSettings(canvas.width, canvas.height);
  // Every frame is read back for the encoder, which is slow from a canvas on the graphics card.
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const frames = [];
  const encoder = new VideoEncoder({
    output(chunk) {
      const data = new Uint8Array(chunk.byteLength);
      chunk.copyTo(data);
      frames.push({ data, isKey: chunk.type === "key" });
    },
    error() {}, // the next call on the encoder throws
  });
  encoder.configure(settings);

  const usualRatio = viewer.renderer.getPixelRatio();
  const times = frameTimes(report);
  viewer.renderer.setPixelRatio(VIDEO_WIDTH / byId("viewer").clientWidth);
  try {
    for (const [k, time] of times.entries()) {
      if (!goesOn(k / times.length)) return;
      if (time !== times[k - 1]) {
        report.scrub(time);
        paintFrame(context, viewer, viewHeight);
      }
      const frame = new VideoFrame(canvas, { timestamp: (1e6 * k) / FRAME_RATE, duration: 1e6 / FRAME_RATE });
      encoder.encode(frame, { keyFrame: k % FRAME_RATE === 0 });
      frame.close();
      do await new Promise((resolve) => setTimeout(resolve));
      while (encoder.encodeQueueSize > 4);
    }
    await encoder.flush();
  } finally {
    viewer.renderer.setPixelRatio(usualRatio);
    viewer.set_dirty();
  }
  encoder.close();
  const href = URL.createObjectURL(mp4File(frames, settings));
  element("a", { href, download: `${fileName(view.title)}.mp4` }).click();
}

function addVideoButton(report) {
  const button = byId("video");
  let isSaving = false;
  button.hidden = !window.VideoEncoder;
  button.onclick = async () => {
    isSaving = !isSaving;
    if (!isSaving) return;
    const goesOn = (share) => {
      button.textContent = `Cancel (${Math.floor(100 * share)}%)`;
      return isSaving;
    };
    try {
      await saveVideo(report, goesOn);
    } catch (error) {
      byId("alerts").append(element("div", {}, `The video was not saved: ${error.message}.`));
    }
    isSaving = false;
    button.textContent = "Save video";
  };
}
