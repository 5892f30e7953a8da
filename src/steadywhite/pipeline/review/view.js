// The page: the chosen photo with its controls, and the sheet of all. Names are only ever set as text.
"use strict";

(() => {
  const TILE_SIDE = 200;
  const UNSURE_DEGREES = { camera: 4, rendered: 8 };
  const $ = (id) => document.getElementById(id);
  const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  const signed = (x) => (Math.round(x) > 0 ? "+" : Math.round(x) < 0 ? "−" : "") + Math.abs(Math.round(x));
  const sliders = ["warmth", "tint", "strength"];
  const ordered = Shoot.sections.flatMap((section) => section.photos);
  const grouped = Shoot.sections.some((section) => section.group !== null);
  const inSight = new Map();
  let current = ordered[0], stage = null, spot = null, saved = Shoot.photos.map((photo) => photo.edit), frame = 0;

  function element(tag, parent, properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
  }

  async function storedPicture(photo, side = Infinity) {
    const image = Object.assign(new Image(), { src: $(`picture-${photo.id}`).textContent });
    await image.decode();
    const scale = Math.min(1, side / Math.max(image.width, image.height));
    const [width, height] = [image.width, image.height].map((length) => Math.max(1, Math.round(length * scale)));
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    context.imageSmoothingQuality = "high";
    context.drawImage(image, 0, 0, width, height);
    return context.getImageData(0, 0, width, height);
  }

  /** A view is a photo's stored picture and two canvases. Only what is out of date is painted. */
  function paint(view) {
    const { photo, stored, canvases } = view;
    canvases.forEach((canvas, after) => {
      const wanted = after ? photo.edit : photo;
      if (!stored || canvas.shows === wanted) return;
      Object.assign(canvas, { width: stored.width, height: stored.height, shows: wanted });
      const shown = Color.corrected(photo, Shoot.lightOf(photo), after ? Shoot.strengthOf(photo) : 0, stored);
      canvas.getContext("2d").putImageData(shown, 0, 0);
    });
  }

  // The sheet. A tile holds pixels only while it is in sight.

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const view = { photo: target.photo, canvases: [...target.querySelectorAll("canvas")] };
        if (isIntersecting) {
          inSight.set(target, view);
          storedPicture(view.photo, TILE_SIDE).then((stored) => ((view.stored = stored), refresh()));
        } else if (inSight.delete(target)) {
          for (const canvas of view.canvases) Object.assign(canvas, { width: 0, height: 0, shows: null });
        }
      }
    },
    { root: $("sheet"), rootMargin: "200px" },
  );

  function buildSheet() {
    for (const section of Shoot.sections) {
      const box = element("section", $("sheet"), { role: "group" });
      const title = section.group !== null ? `Group ${section.group}` : grouped ? "In no group" : "All photos";
      box.ariaLabel = title;
      element("span", element("h2", box, { textContent: title }), { textContent: count(section.photos.length, "photo") });
      const tiles = element("div", box, { className: "tiles" });
      for (const photo of section.photos) {
        const tile = element("div", tiles, { className: "tile", role: "option", id: `tile-${photo.id}`, photo });
        element("canvas", tile, { width: 0, height: 0 });
        element("canvas", tile, { width: 0, height: 0 });
        const caption = element("p", tile);
        element("bdi", caption, { textContent: photo.name, title: photo.path });
        Object.assign(photo, { tile, badge: element("span", caption) });
        tile.onclick = () => choose(photo);
        watcher.observe(tile);
      }
    }
    if (SHOOT.notShown.length) {
      const box = element("section", $("sheet"));
      element("h2", box, { textContent: "Not shown" });
      for (const line of SHOOT.notShown) element("p", box, { className: "quiet", textContent: line });
    }
  }

  function label(photo) {
    if (photo.labelled === photo.edit) return;
    const edited = Shoot.isEdited(photo), degrees = Shoot.degreesOf(photo);
    const unsure = !edited && photo.doubt > UNSURE_DEGREES[photo.space.domain];
    const amount = photo.edit.keep ? "original" : degrees < 0.05 ? "unchanged" : `${degrees.toFixed(1)}°`;
    photo.badge.textContent = (edited ? "edited · " : unsure ? "unsure · " : "") + amount;
    photo.badge.className = edited ? "edited" : unsure ? "unsure" : "";
    photo.labelled = photo.edit;
  }

  function neighbour(direction) {
    const { offsetLeft: left, offsetTop: top } = current.tile;
    let best = current;
    for (let at = ordered.indexOf(current) + direction; ordered[at]; at += direction) {
      const tile = ordered[at].tile;
      if (tile.offsetTop === top) continue;
      if (best !== current && tile.offsetTop !== best.tile.offsetTop) break;
      if (best === current || Math.abs(tile.offsetLeft - left) < Math.abs(best.tile.offsetLeft - left)) best = ordered[at];
    }
    return best;
  }

  // The chosen photo.

  async function choose(photo) {
    if (!photo) return;
    current.tile.ariaSelected = "false";
    current = photo;
    photo.tile.ariaSelected = "true";
    photo.tile.scrollIntoView({ block: "nearest" });
    $("sheet").setAttribute("aria-activedescendant", photo.tile.id);
    say("");
    const view = (stage = { photo, canvases: [$("before"), $("after")] });
    view.stored = await storedPicture(photo);
    refresh();
  }

  const canGroup = () => current.section.photos.length > 1 && (current.section.group !== null || !grouped);
  const targets = () => ($("whole").checked && canGroup() ? current.section.photos : [current]);
  const say = (text) => (($("status").textContent = text), refresh());

  function refresh() {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      for (const view of [stage, ...inSight.values()]) paint(view);
      Shoot.photos.forEach(label);
      showControls();
    });
  }

  function showControls() {
    const { edit, measured, section } = current, light = Shoot.lightOf(current);
    const white = Color.temperature(light, current.space), size = section.photos.length;
    const kelvin = white && `${(10 * Math.round(1e5 / white.mired)).toLocaleString("en")} K, tint ${signed(white.tint)}`;
    const remark = Shoot.isEdited(current) ? "" : current.remark?.replace(/; --caution.*/, "");
    $("name").textContent = current.name;
    $("name").title = current.path;
    $("light").textContent = remark
      ? remark[0].toUpperCase() + remark.slice(1)
      : Shoot.degreesOf(current) < 0.05
        ? "Left as it is"
        : `${current.raw ? "Balanced for" : "Removes a cast of"} ${kelvin || "a colour far from white"}`;
    for (const name of sliders) {
      $(name).value = edit[name];
      const text = name === "strength" ? `${Math.round(100 * edit[name])}%` : signed(edit[name]);
      $(`${name}-value`).textContent = $(name).ariaValueText = text;
    }
    $("controls").disabled = current.gray;
    $("whole").disabled = !canGroup();
    $("whole-name").textContent = !grouped ? `All ${size}` : canGroup() ? `Group of ${size}` : "No group";
    $("keep").ariaPressed = edit.keep;
    $("pick").ariaPressed = spot !== null;
    $("measured").disabled = !measured || Color.degreesFromGray(Color.over(measured, light)) < 0.5;
    $("reset").disabled = !targets().some(Shoot.isEdited);
    $("undo").disabled = !Shoot.history.length;
    const edited = Shoot.photos.filter(Shoot.isEdited).length;
    const groups = Shoot.sections.filter((each) => each.group !== null).length;
    const parts = [count(ordered.length, "photo"), groups && count(groups, "group"), edited && `${edited} edited`];
    $("summary").textContent = parts.filter(Boolean).join(" · ");
    $("cross").hidden = spot === null;
    if (spot) {
      const { left, top, width, height } = pictureBox($("after"));
      Object.assign($("cross").style, { left: `${left + spot[0] * width}px`, top: `${top + spot[1] * height}px` });
    }
  }

  /** Where a canvas shows its picture, which it fits inside itself. */
  function pictureBox(canvas) {
    const box = canvas.getBoundingClientRect();
    const scale = Math.min(box.width / canvas.width, box.height / canvas.height);
    const [width, height] = [scale * canvas.width, scale * canvas.height];
    return { left: box.left + (box.width - width) / 2, top: box.top + (box.height - height) / 2, width, height };
  }

  // What the user can do.

  function pickAt([x, y]) {
    const { stored } = stage;
    if (!stored || current.gray || Math.min(x, y) < 0 || Math.max(x, y) >= 1) return;
    const radius = Math.max(1, Math.round(Math.max(stored.width, stored.height) / 160));
    const light = Color.lightOfSpot(current, stored, Math.floor(x * stored.width), Math.floor(y * stored.height), radius);
    if (!light) return say("That spot is clipped or black. Try a middle grey.");
    Shoot.rebase(current, targets(), light);
    spot = null;
    say("That spot is now grey.");
  }

  function slide(name, value) {
    Shoot.slide(current, targets(), name, value);
    say("");
  }

  function save() {
    const href = URL.createObjectURL(new Blob([Shoot.table()], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "lights.csv" }).click();
    saved = Shoot.photos.map((photo) => photo.edit);
    $("saved").showModal();
  }

  const actions = {
    keep() {
      const keep = !current.edit.keep;
      Shoot.change(targets(), () => ({ keep }));
    },
    pick() {
      spot = spot ? null : [0.5, 0.5];
      say(spot ? "Click something grey, or move the ring with the arrow keys and press Enter." : "");
    },
    measured: () => Shoot.change(targets(), (one) => one.measured && Shoot.startingAt(Color.unit(one.measured))),
    reset: () => Shoot.change(targets(), (photo) => photo.first),
    undo() {
      const undone = Shoot.undo();
      if (undone.length && !undone.includes(current)) choose(undone[0]);
    },
    help: () => $("keys").showModal(),
    save,
  };
  for (const [id, action] of Object.entries(actions)) $(id).onclick = () => (action(), refresh());
  for (const name of sliders) {
    $(name).oninput = () => slide(name, Number($(name).value));
    $(name).ondblclick = () => slide(name, current.first[name]);
  }
  $("one").onchange = $("whole").onchange = window.onresize = refresh;
  for (const canvas of [$("before"), $("after")]) {
    canvas.onclick = ({ clientX, clientY }) => {
      const { left, top, width, height } = pictureBox(canvas);
      pickAt([(clientX - left) / width, (clientY - top) / height]);
    };
  }

  const BUTTONS = { k: "keep", p: "pick", f: "measured", r: "reset", z: "undo", s: "save", "?": "help" };
  const NUDGES = {
    c: ["warmth", -2], w: ["warmth", 2], g: ["tint", -1], m: ["tint", 1],
    "-": ["strength", -0.05], "+": ["strength", 0.05], "=": ["strength", 0.05],
  };
  const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

  /** Whether the key meant anything. */
  function press({ key: typed, shiftKey, ctrlKey, metaKey, altKey, target }) {
    const key = typed.toLowerCase(), arrow = ARROWS[key];
    if (altKey || ((ctrlKey || metaKey) && key !== "z" && key !== "s") || document.querySelector("dialog[open]")) return false;
    if (spot && arrow) spot = spot.map((x, i) => Color.clamp(x + arrow[i] * (shiftKey ? 0.002 : 0.02), 0, 0.999));
    else if (spot && key === "enter") pickAt(spot);
    else if (spot && key === "escape") actions.pick();
    else if (key in BUTTONS) {
      // Keys can come faster than frames, and a button that is still disabled would lose this one.
      showControls();
      $(BUTTONS[key]).click();
    } else if (key in NUDGES) {
      const [name, step] = NUDGES[key];
      slide(name, current.edit[name] + step * (shiftKey && name !== "strength" ? 5 : 1));
    } else if (key === "a") $($("whole").checked ? "one" : "whole").checked = true;
    else if (key === "escape") $("sheet").focus();
    else if (target.matches("input")) return false;
    else if (arrow) choose(arrow[0] ? ordered[ordered.indexOf(current) + arrow[0]] : neighbour(arrow[1]));
    else if (key === "home" || key === "end") choose(ordered.at(key === "home" ? 0 : -1));
    else if (key === "pagedown" || key === "pageup") {
      choose(Shoot.sections[Shoot.sections.indexOf(current.section) + (key === "pageup" ? -1 : 1)]?.photos[0]);
    } else return false;
    return true;
  }

  document.title = `${SHOOT.title} · steadywhite`;
  $("title").textContent = SHOOT.title;
  $("command").textContent = SHOOT.command;
  $("in-place").hidden = !SHOOT.inPlace;
  buildSheet();
  if (!current) {
    $("stage").hidden = $("save").disabled = $("undo").disabled = true;
    return;
  }
  document.onkeydown = (event) => void (press(event) && (event.preventDefault(), refresh()));
  window.onbeforeunload = (event) => {
    if (Shoot.photos.some((photo, id) => photo.edit !== saved[id])) event.preventDefault();
  };
  choose(current);
  $("sheet").focus();
})();
