// The MP4 file around encoded frames: one video track, at a steady rate (ISO/IEC 14496-12).

const ascii = (text) => new TextEncoder().encode(text);
const zeros = (count) => new Uint8Array(count);
const u16 = (...values) => Uint8Array.from(values.flatMap((value) => [value >>> 8, value]));
const u32List = (values) => Uint8Array.from(values.flatMap((value) => [value >>> 24, value >>> 16, value >>> 8, value]));
const u32 = (...values) => u32List(values);

/** A box is its size, its type and its parts. */
function box(type, ...parts) {
  const content = new Blob(parts);
  return new Blob([u32(content.size + 8), ascii(type), content]);
}

/** The units of an H.264 frame, each of which follows the bytes 0, 0, 1. No unit ends in a zero. */
function unitsOf(data) {
  const starts = [];
  for (let k = 2; k < data.length; k++) if (data[k] === 1 && !data[k - 1] && !data[k - 2]) starts.push(k + 1);
  return starts.map((start, k) => {
    const unit = data.subarray(start, (starts[k + 1] ?? data.length + 3) - 3);
    return unit.subarray(0, unit.findLastIndex(Boolean) + 1);
  });
}

/**
 * H.264 frames as MP4 holds them, with each unit after its length, and the record of their parameters.
 * An encoder can give both, but Firefox's record is malformed.
 */
function avcTrack(frames) {
  const [SEQUENCE, PICTURE] = [7, 8]; // the types of the units that hold parameters
  const typeOf = (unit) => unit[0] & 31;
  const [sequence, picture] = [SEQUENCE, PICTURE].map((type) => unitsOf(frames[0].data).find((unit) => typeOf(unit) === type));
  const head = Uint8Array.of(1, ...sequence.subarray(1, 4), 0xff, 0xe1);
  const samples = frames.map(({ data }) => {
    const units = unitsOf(data).filter((unit) => ![SEQUENCE, PICTURE].includes(typeOf(unit)));
    return new Blob(units.flatMap((unit) => [u32(unit.length), unit]));
  });
  const record = box("avcC", head, u16(sequence.length), sequence, Uint8Array.of(1), u16(picture.length), picture);
  return { name: "avc1", record, samples };
}

function vp9Track(frames) {
  // Profile 0 at level 4, with 8 bits and 4:2:0, and the colours that the stream itself states.
  const record = box("vpcC", u32(0x01000000), Uint8Array.of(0, 40, 0x82, 2, 2, 2), u16(0));
  return { name: "vp09", record, samples: frames.map(({ data }) => new Blob([data])) };
}

/** `frames` have `data` and `isKey`, and come from an encoder with these settings. */
function mp4File(frames, { codec, width, height, framerate }) {
  const { name, record, samples } = codec.startsWith("avc") ? avcTrack(frames) : vp9Track(frames);
  const ONE = 0x10000; // in fixed point
  const identity = u32(ONE, 0, 0, 0, ONE, 0, 0, 0, 0x40000000);
  const count = frames.length;
  const sampleEntry = box(
    name,
    zeros(6), u16(1), zeros(16), u16(width, height), u32(72 * ONE, 72 * ONE, 0), u16(1), zeros(32), u16(24, 0xffff),
    record,
  );
  const keyNumbers = frames.flatMap(({ isKey }, k) => (isKey ? [k + 1] : []));
  const type = box("ftyp", ascii("isom"), u32(512), ascii("isomiso2mp41"));
  const index = box(
    "stbl",
    box("stsd", u32(0, 1), sampleEntry),
    box("stts", u32(0, 1, count, 1)),
    box("stss", u32(0, keyNumbers.length), u32List(keyNumbers)),
    box("stsc", u32(0, 1, 1, count, 1)),
    box("stsz", u32(0, 0, count), u32List(samples.map(({ size }) => size))),
    box("stco", u32(0, 1, type.size + 8)),
  );
  const media = box(
    "mdia",
    box("mdhd", u32(0, 0, 0, framerate, count), u16(0x55c4, 0)), // 0x55c4 is "no language"
    box("hdlr", u32(0, 0), ascii("vide"), zeros(13)),
    box("minf", box("vmhd", u32(1), zeros(8)), box("dinf", box("dref", u32(0, 1), box("url ", u32(1)))), index),
  );
  const movie = box(
    "moov",
    box("mvhd", u32(0, 0, 0, framerate, count, ONE), u16(0x100), zeros(10), identity, zeros(24), u32(2)),
    box("trak", box("tkhd", u32(3, 0, 0, 1, 0, count), zeros(16), identity, u32(width * ONE, height * ONE)), media),
  );
  return new Blob([type, box("mdat", new Blob(samples)), movie], { type: "video/mp4" });
}
