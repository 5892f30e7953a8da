// The arithmetic of `correct`, for the preview. Its constants come from Python, and a test holds the two together.
// A colour is three numbers, and a matrix nine, row by row.
"use strict";

const SHOOT = JSON.parse(document.getElementById("shoot").textContent);

const Color = (({ locus, maxTint, middleMired, xyzToSomeSensor, camera, raw, midGray, highlightRamp, maxGain }) => {
  const ONES = [1, 1, 1];
  const clamp = (x, low, high) => (x < low ? low : x > high ? high : x);
  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const times = (a, b) => a.map((x, i) => x * b[i]);
  const over = (a, b) => a.map((x, i) => x / Math.max(b[i], 1e-12));
  const scaled = (a, factor) => a.map((x) => x * factor);
  const power = (a, exponent) => a.map((x) => x ** exponent);
  const blend = (a, b, share) => a.map((x, i) => x + share * (b[i] - x));
  const unit = (a) => scaled(a, 1 / Math.hypot(...a));
  const apply = (m, a) => [0, 3, 6].map((i) => m[i] * a[0] + m[i + 1] * a[1] + m[i + 2] * a[2]);
  const diagonal = ([r, g, b]) => [r, 0, 0, 0, g, 0, 0, 0, b];
  const product = (m, n) => m.map((_, i) => dot(m.slice(i - (i % 3)), [n[i % 3], n[(i % 3) + 3], n[(i % 3) + 6]]));
  const degreesFromGray = (a) => (Math.acos(Math.min(dot(unit(a), ONES) / Math.sqrt(3), 1)) * 180) / Math.PI;

  function inverse([a, b, c, d, e, f, g, h, i]) {
    const m = [e * i - f * h, c * h - b * i, b * f - c * e, f * g - d * i, a * i - c * g, c * d - a * f];
    return scaled([...m, d * h - e * g, b * g - a * h, a * e - b * d], 1 / (a * m[0] + b * m[3] + c * (d * h - e * g)));
  }

  // Curves.

  const decode = (x) => (x < 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
  const encode = (x) => (x < 0.04045 / 12.92 ? x * 12.92 : 1.055 * x ** (1 / 2.4) - 0.055);

  function toned(scene, { contrast, shoulder }) {
    const steep = Math.min(scene, 1) ** contrast;
    return (steep * (1 + shoulder)) / (1 + shoulder * steep) + Math.max(scene - 1, 0);
  }

  function untoned(displayed) {
    const shown = Math.min(displayed, 1);
    return (shown / (1 + camera.shoulder * (1 - shown))) ** (1 / camera.contrast) + Math.max(displayed - 1, 0);
  }

  // Lights, as mired and tint. Where a light has no temperature, that is null.

  function calibrated(space, name, mired) {
    const list = space.calibrations;
    const next = list.findIndex((each) => each.mired >= mired);
    if (next <= 0) return list.at(next)[name];
    const [low, high] = [list[next - 1], list[next]];
    return blend(low[name], high[name], (mired - low.mired) / (high.mired - low.mired));
  }

  function xyzAt(mired, tint) {
    const place = (mired - locus[0][0]) / (locus[1][0] - locus[0][0]);
    const index = clamp(Math.floor(place), 0, locus.length - 2);
    const [, u0, v0, du, dv] = blend(locus[index], locus[index + 1], place - index);
    const [u, v] = [u0 + tint * du, v0 + tint * dv];
    return [(1.5 * u) / v, 1, (4 - u - 10 * v) / (2 * v)];
  }

  function nearestWhite([x, y, z]) {
    const [u, v] = scaled([4 * x, 6 * y], 1 / (x + 15 * y + 3 * z));
    const offset = ([mired, u0, v0, du, dv]) => [
      mired,
      ((u - u0) * du + (v - v0) * dv) / (du * du + dv * dv),
      (u - u0) * dv - (v - v0) * du,
    ];
    const next = locus.findIndex((point) => offset(point)[2] <= 0);
    if (next <= 0) return { mired: locus.at(next)[0], tint: Infinity };
    const [low, high] = [offset(locus[next - 1]), offset(locus[next])];
    const [mired, tint] = blend(low, high, low[2] / (low[2] - high[2]));
    return { mired, tint };
  }

  function whiteOf(light, space) {
    let white = { mired: middleMired };
    for (let round = 0; round < (space.calibrations.length > 1 ? 8 : 1); round++) {
      white = nearestWhite(apply(inverse(calibrated(space, "fromXyz", white.mired)), light));
    }
    return white;
  }

  function temperature(light, space) {
    const white = space.calibrations.length ? whiteOf(light, space) : null;
    return white && Math.abs(white.tint) <= maxTint ? white : null;
  }

  function lightAt(mired, tint, space) {
    const fromXyz = space.calibrations.length ? calibrated(space, "fromXyz", mired) : xyzToSomeSensor;
    const rgb = apply(fromXyz, xyzAt(mired, tint));
    return unit(rgb.map((x) => Math.max(x, 1e-4 * Math.max(...rgb))));
  }

  function nudged(light, space, mireds, tint) {
    if (!mireds && !tint) return light;
    const white = temperature(light, space);
    if (white) {
      const mired = clamp(white.mired + mireds, locus[0][0], locus.at(-1)[0]);
      return lightAt(mired, clamp(white.tint + tint, -maxTint, maxTint), space);
    }
    return unit(times(light, over(lightAt(middleMired + mireds, tint, space), lightAt(middleMired, 0, space))));
  }

  // The matrix that removes a light.

  const withLuminance = (color, space, wanted) => scaled(color, wanted / Math.max(dot(color, space.luminance), 1e-12));
  const bounded = (color) => color.map((x) => clamp(x, 1 / maxGain, maxGain));

  function sensorLight(light, space) {
    const scene = withLuminance(light, space, midGray).map(untoned);
    return bounded(scaled(apply(inverse(space.fromSensor), scene), 1 / untoned(midGray)));
  }

  function renderedLight(sceneLight, space) {
    const shown = (scene) => scene.map((x) => toned(x, camera));
    let scene = withLuminance(sceneLight.map((x) => Math.max(x, 0)), space, untoned(midGray));
    for (let round = 0; round < 4; round++) scene = scaled(scene, midGray / dot(shown(scene), space.luminance));
    return shown(scene);
  }

  function removing(light, space, strength, adaptation) {
    const inBasis = (basis, gains) => product(inverse(basis), product(diagonal(gains), basis));
    if (adaptation === "camera") {
      let sensor = sensorLight(light, space);
      if (strength !== 1) {
        sensor = sensorLight(renderedLight(apply(space.fromSensor, power(sensor, strength)), space), space);
      }
      return inBasis(inverse(space.fromSensor), over(ONES, sensor));
    }
    let color = bounded(withLuminance(light, space, 1));
    if (strength !== 1) color = bounded(withLuminance(power(color, strength), space, 1));
    const basis = adaptation === "von-kries" ? diagonal(ONES) : space.bases[adaptation];
    return inBasis(basis, over(apply(basis, ONES), apply(basis, color)));
  }

  // Pixels. Tables are indexed by the square root of the light, which is as fine as the eye.

  const STEPS = 4096;
  const table = (length, value) => Float32Array.from({ length }, (_, index) => value(index));
  const codeTable = (curve) => table(STEPS + 1, (index) => 255 * encode(curve((index / STEPS) ** 2)));
  const lookUp = (codes, x) => codes[x <= 0 ? 0 : x >= 1 ? STEPS : (Math.sqrt(x) * STEPS + 0.5) | 0];
  const LIGHT = table(256, (code) => decode(code / 255));
  const FINE_LIGHT = table(255 * 16 + 1, (index) => decode(index / 16 / 255));
  const SCENE = LIGHT.map(untoned);
  const CODES = { plain: codeTable((x) => x), camera: codeTable((x) => toned(x, camera)) };
  CODES.raw = codeTable((x) => toned(x, raw));
  const [RAMP_LOW, RAMP_HIGH] = highlightRamp.map((x) => 255 * encode(x));

  function highlightLift(before, after, brightest) {
    const share = clamp((before - RAMP_LOW) / (RAMP_HIGH - RAMP_LOW), 0, 1);
    return share * Math.max(Math.min(before, brightest) - after, 0);
  }

  function paintRendered(photo, light, strength, source, target) {
    const behind = photo.adaptation === "camera";
    const [linear, codes] = behind ? [SCENE, CODES.camera] : [LIGHT, CODES.plain];
    const removal = strength ? removing(light, photo.space, strength, photo.adaptation) : diagonal(ONES);
    const [m, d] = [scaled(removal, photo.exposure ** strength), photo.toDisplay];
    const isSrgb = d.every((x, i) => Math.abs(x - (i % 4 ? 0 : 1)) < 1e-6);
    const highlight = photo.clips ? RAMP_LOW : Infinity;
    for (let i = 0; i < source.length; i += 4) {
      const r0 = source[i], g0 = source[i + 1], b0 = source[i + 2];
      let x = linear[r0], y = linear[g0], z = linear[b0];
      let r = lookUp(codes, m[0] * x + m[1] * y + m[2] * z);
      let g = lookUp(codes, m[3] * x + m[4] * y + m[5] * z);
      let b = lookUp(codes, m[6] * x + m[7] * y + m[8] * z);
      if (r0 > highlight || g0 > highlight || b0 > highlight) {
        const top = Math.max(r, g, b);
        x = highlightLift(r0, r, top), y = highlightLift(g0, g, top), z = highlightLift(b0, b, top);
        const shared = behind ? Math.max(x, y, z) / Math.max(top, 1e-9) : 0;
        r = Math.min(r + Math.max(x, shared * r), top);
        g = Math.min(g + Math.max(y, shared * g), top);
        b = Math.min(b + Math.max(z, shared * b), top);
      }
      if (!isSrgb) {
        x = FINE_LIGHT[(r * 16 + 0.5) | 0], y = FINE_LIGHT[(g * 16 + 0.5) | 0], z = FINE_LIGHT[(b * 16 + 0.5) | 0];
        r = lookUp(CODES.plain, d[0] * x + d[1] * y + d[2] * z);
        g = lookUp(CODES.plain, d[3] * x + d[4] * y + d[5] * z);
        b = lookUp(CODES.plain, d[6] * x + d[7] * y + d[8] * z);
      }
      target[i] = r, target[i + 1] = g, target[i + 2] = b, target[i + 3] = 255;
    }
  }

  function paintRaw(photo, wanted, strength, source, target) {
    const { space, untouched } = photo;
    const light = times(untouched, power(over(wanted, untouched), strength));
    const gains = over(scaled(ONES, Math.max(...light)), light);
    const clip = Math.min(1, ...times(photo.raw.ceilings, gains));
    const exposure = photo.raw.exposure * photo.exposure ** strength;
    const varies = space.calibrations.length > 1;
    const m = scaled(varies ? calibrated(space, "toSrgb", whiteOf(light, space).mired) : photo.raw.matrix, exposure);
    const [before, after] = photo.raw.leastGains;
    const inCodes = scaled(times(gains, photo.scale), before * (after / before) ** strength);
    const [red, green, blue] = inCodes.map((gain) => LIGHT.map((x) => Math.min(x * gain, clip)));
    // What was clipped is stretched to reach white.
    const white = Math.min(1, clip * exposure), knee = Math.max(2 * white - 1, white / 2);
    const stretch = white < 1 ? (1 - white) / (white - knee) : 0;
    const shown = (x) => lookUp(CODES.raw, x > knee ? x + (x - knee) * stretch : x);
    for (let i = 0; i < source.length; i += 4) {
      const x = red[source[i]], y = green[source[i + 1]], z = blue[source[i + 2]];
      target[i] = shown(m[0] * x + m[1] * y + m[2] * z);
      target[i + 1] = shown(m[3] * x + m[4] * y + m[5] * z);
      target[i + 2] = shown(m[6] * x + m[7] * y + m[8] * z);
      target[i + 3] = 255;
    }
  }

  /** A photo's stored picture as it looks with a light removed. Strength 0 gives the original. */
  function corrected(photo, light, strength, stored) {
    const shown = new ImageData(stored.width, stored.height);
    (photo.raw ? paintRaw : paintRendered)(photo, light, strength, stored.data, shown.data);
    return shown;
  }

  /** The light whose removal makes the pixels around a point grey; null where they are clipped or black. */
  function lightOfSpot(photo, stored, column, row, radius) {
    let [sum, usable, count] = [[0, 0, 0], 0, 0];
    const limits = photo.raw ? scaled(photo.raw.ceilings, 0.97) : scaled(photo.scale, 0.98);
    for (let y = Math.max(row - radius, 0); y <= Math.min(row + radius, stored.height - 1); y++) {
      for (let x = Math.max(column - radius, 0); x <= Math.min(column + radius, stored.width - 1); x++, count++) {
        const codes = [...stored.data.subarray(4 * (y * stored.width + x), 4 * (y * stored.width + x) + 3)];
        const color = times(codes.map((code) => LIGHT[code]), photo.scale);
        if (Math.max(...codes) < 12 || color.some((value, i) => value >= limits[i])) continue;
        sum = sum.map((value, i) => value + color[i]);
        usable++;
      }
    }
    if (2 * usable <= count) return null;
    const mean = scaled(sum, 1 / usable).map((x) => Math.max(x, 1e-6));
    return unit(photo.adaptation === "camera" ? renderedLight(mean.map(untoned), photo.space) : mean);
  }

  return { clamp, times, over, unit, degreesFromGray, temperature, nudged, corrected, lightOfSpot };
})(SHOOT.constants);
