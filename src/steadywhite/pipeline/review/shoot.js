// The decision for each photo, the ways to change it, and the table that holds them all.
"use strict";

const Shoot = (() => {
  const RANGES = { warmth: [-150, 150], tint: [-100, 100], strength: [0, 2] };
  const { photos, sections } = SHOOT;
  const history = [];

  // An edit is never changed, only replaced. `base` is the light from which warmth and tint count.
  const startingAt = (base) => ({ base, warmth: 0, tint: 0, strength: 1, keep: false });
  for (const photo of photos) {
    photo.space = SHOOT.spaces[photo.space];
    photo.light = Color.unit(photo.light);
    photo.first = { ...startingAt(photo.light), strength: photo.strength || 1, keep: !photo.strength };
    photo.edit = photo.first;
  }
  for (const section of sections) {
    section.photos = section.photos.map((id) => photos[id]);
    for (const photo of section.photos) photo.section = section;
  }

  // A warmer result comes of removing a cooler light, and a more magenta one of removing a greener.
  const lightOf = ({ edit, space }) => Color.nudged(edit.base, space, -edit.warmth, edit.tint);
  const strengthOf = ({ edit, gray }) => (edit.keep || gray ? 0 : edit.strength);
  const isEdited = ({ edit, first }) => Object.keys(first).some((key) => edit[key] !== first[key]);
  const degreesOf = (photo) => strengthOf(photo) * Color.degreesFromGray(Color.over(lightOf(photo), photo.untouched));

  /** Changes of one `gesture` that follow each other, as a drag's do, are undone together. */
  function change(targets, fields, gesture = null) {
    if (gesture === null || history.at(-1)?.gesture !== gesture) {
      history.push({ gesture, before: targets.map((photo) => [photo, photo.edit]) });
    }
    for (const photo of targets) if (!photo.gray) photo.edit = { ...photo.edit, ...fields(photo) };
  }

  function undo() {
    const before = history.pop()?.before ?? [];
    for (const [photo, edit] of before) photo.edit = edit;
    return before.map(([photo]) => photo);
  }

  /** Set a slider of one photo. In the others, warmth and tint move as far, and so keep their differences. */
  function slide(lead, targets, name, value) {
    const within = (x) => Math.round(100 * Color.clamp(x, ...RANGES[name])) / 100;
    const step = within(value) - lead.edit[name];
    const moved = ({ edit }) => ({ [name]: within(name === "strength" ? value : edit[name] + step), keep: false });
    change(targets, moved, `${name} ${lead.id} ${targets.length}`);
  }

  /** Give one photo a light. The others move as far from what was found for them. */
  function rebase(lead, targets, light) {
    const [from, to] = [lead.light, light].map((color) => Color.temperature(color, lead.space));
    function baseOf({ light: found, space }) {
      if (space === lead.space && (!from || !to || Color.degreesFromGray(Color.over(found, lead.light)) < 1e-3)) {
        return Color.unit(Color.times(found, Color.over(light, lead.light)));
      }
      return from && to ? Color.nudged(found, space, to.mired - from.mired, to.tint - from.tint) : found;
    }
    change(targets, (photo) => startingAt(baseOf(photo)));
  }

  function rowOf(photo) {
    const { edit } = photo;
    const row = { ...photo.row, keep: edit.keep ? "yes" : "", strength: edit.strength === 1 ? "" : edit.strength };
    const light = lightOf(photo);
    if (light !== photo.light) {
      const white = Color.temperature(light, photo.space);
      [row.r, row.g, row.b] = light.map((channel) => channel.toFixed(8));
      [row.kelvin, row.tint] = white ? [Math.round(1e6 / white.mired), Math.round(10 * white.tint) / 10] : ["", ""];
      row.confidence = 1;
      row.as_written = [row.r, row.g, row.b, row.confidence, row.kelvin, row.tint].join(" ").trim();
    }
    return SHOOT.columns.map((name) => row[name]).join(",");
  }

  const table = () => [SHOOT.columns.join(","), ...photos.map(rowOf), ...SHOOT.videoRows, ""].join("\n");

  return { photos, sections, history, lightOf, strengthOf, degreesOf, isEdited, change, undo, slide, rebase, startingAt, table };
})();
