"""darktable keeps a history of edits in NAME.EXT.xmp, in which two modules can set the white balance.

"White balance" (`temperature`) gets the gains. "Color calibration" (`channelmixerrgb`) is made neutral.
"""

import base64
import hashlib
import struct
import zlib
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.spaces import D50, D65, xy_to_xyz
from steadywhite.io.photo.raw import RawPhoto
from steadywhite.io.sidecars.balance import Balance, Edited, beside
from steadywhite.io.sidecars.xmp import EMPTY, Namespace, Node, Xmp

_DARKTABLE = Namespace("darktable", "http://darktable.sf.net/")
# With `auto_presets_applied` at 1, darktable would leave out its default tone modules.
_FIRST_SETTINGS = {"xmp_version": 5, "auto_presets_applied": 0}
# The presets of white balance that nobody set by hand: as shot, camera reference, and one to the other.
_AUTOMATIC_PRESETS = (0, 3, 4)
# In the parameters of color calibration: the kind of light, two variants of it, the adaptation, x and y.
_LIGHT, _LIGHT_OFFSET = struct.Struct("<4i2f"), 120
_SAME_AS_PIPELINE, _AS_SHOT, _NO_ADAPTATION = 0, 10, 4
_GIVEN_BY_XY = (2, 6, 7)
_NEUTRAL_CALIBRATION = struct.pack(
    "<24f10i4f2i", *np.eye(6, 4).clip(0, [1, 1, 1, 0]).flat, *[0] * 7, 2, 4, 1, *D50, 5003, 1, 1, 2
)


def path_for(source: Path) -> Path:
    return beside(source, ".xmp")


def with_balance(old: bytes | None, balance: Balance) -> Edited:
    history = _History(Xmp(old or EMPTY))
    gains = _gains(balance.photo.colors.own_colors(balance.light_by_one_white))
    white, calibration = history.latest("temperature"), history.latest("channelmixerrgb")
    adapts = calibration is not None and _adapts(history, calibration)
    may_get_calibration = calibration is None and history.get("auto_presets_applied") != "1"
    has_gains = white is not None and _has_gains(history, white, gains, 1e-4)
    if old and has_gains and not (adapts or may_get_calibration):
        return Edited(old)
    manual = not history.is_automatic and (
        (white is not None and not has_gains and _is_manual_white(history, white, balance.photo))
        or (calibration is not None and adapts and _is_manual_light(history, calibration, balance.photo))
    )
    history.put(white, "temperature", struct.pack("<4f", *np.append(gains, 1)[:4]))
    if may_get_calibration:
        history.put(None, "channelmixerrgb", _NEUTRAL_CALIBRATION, enabled=False)
    elif calibration is not None and adapts:
        # Its mixing of channels is another edit, and stays.
        parameters = bytearray(history.parameters(calibration))
        struct.pack_into("<i", parameters, _LIGHT_OFFSET, _SAME_AS_PIPELINE)
        history.xmp.set(_DARKTABLE, "params", parameters.hex(), calibration)
    return Edited(history.edited(), manual)


class _History:
    """The steps before `history_end` are in force. Those after it were undone, and can be redone."""

    def __init__(self, xmp: Xmp) -> None:
        if xmp.items(_DARKTABLE, "history_operation"):
            raise ValueError("it is in an early form; open the photo in darktable once")
        self.xmp, self._steps = xmp, xmp.items(_DARKTABLE, "history")
        self._numbers = [int(self.get("num", step) or index) for index, step in enumerate(self._steps)]
        after_all = max(self._numbers, default=-1) + 1
        stated = int(self.get("history_end") or after_all)
        self._end = stated if 0 <= stated < after_all else after_all
        self._added: list[dict[str, object]] = []

    def get(self, name: str, step: Node | None = None) -> str | None:
        return self.xmp.get(_DARKTABLE, name, step)

    @property
    def is_automatic(self) -> bool:
        """Whether darktable itself says that it holds only what was applied on import."""
        current = self.get("history_current_hash")
        return current is not None and current in map(self.get, ("history_auto_hash", "history_basic_hash"))

    def latest(self, operation: str) -> Node | None:
        """The step in force for a module's first instance."""
        for number, step in reversed(list(zip(self._numbers, self._steps, strict=True))):
            is_first = self.get("multi_priority", step) in (None, "0")
            if number < self._end and is_first and self.get("operation", step) == operation:
                return step
        return None

    def parameters(self, step: Node) -> bytes:
        text = self.get("params", step) or ""
        if text.startswith("gz"):
            return zlib.decompressobj().decompress(base64.b64decode(text[4:]), 4096)
        return bytes.fromhex(text)

    def put(self, step: Node | None, operation: str, parameters: bytes, *, enabled: bool = True) -> None:
        """Change a step, or add one. Every later darktable reads version 3 of both modules."""
        values = {"enabled": int(enabled), "modversion": 3, "params": parameters.hex()}
        if step is None:
            place = {"num": self._end + len(self._added), "operation": operation}
            self._added.append({**place, **values, "multi_name": "", "multi_priority": 0})
        else:
            for name, value in values.items():
                self.xmp.set(_DARKTABLE, name, value, step)

    def edited(self) -> bytes:
        xmp, added = self.xmp, len(self._added)
        for name, value in _FIRST_SETTINGS.items():
            if self.get(name) is None:
                xmp.set(_DARKTABLE, name, value)
        if added:
            xmp.set(_DARKTABLE, "history_end", self._end + added)
            xmp.insert(_DARKTABLE, "history", sum(n < self._end for n in self._numbers), self._added)
            for name, steps in (("num", self._steps), ("mask_num", xmp.items(_DARKTABLE, "masks_history"))):
                for step in steps:
                    if (number := int(self.get(name, step) or -1)) >= self._end:
                        xmp.set(_DARKTABLE, name, number + added, step)
        if self.is_automatic:
            # Or darktable would count the photo as unaltered, and go on showing the camera's thumbnail.
            xmp.set(_DARKTABLE, "history_current_hash", hashlib.sha256(xmp.edited()).hexdigest()[:32])
        return xmp.edited()


def _gains(light: Floats) -> Floats:
    return np.asarray(light[1] / light)


def _has_gains(history: _History, white: Node, gains: Floats, tolerance: float) -> bool:
    start = 4 if history.get("modversion", white) == "2" else 0
    stated = np.array(struct.unpack_from("<3f", history.parameters(white), start))
    same = np.allclose(stated, gains[:3] * stated[1], rtol=tolerance)
    return same and history.get("enabled", white) == "1"


def _is_manual_white(history: _History, white: Node, photo: RawPhoto) -> bool:
    version, parameters = history.get("modversion", white), history.parameters(white)
    if version == "4" and struct.unpack_from("<i", parameters, 16)[0] in _AUTOMATIC_PRESETS:
        return history.get("enabled", white) != "1"
    colors, space = photo.colors, photo.picture.space
    lights = [colors.neutral]
    if space.matrix is not None:
        lights.append(colors.own_colors(np.linalg.solve(space.to_xyz, xy_to_xyz(D65))))
    return not any(_has_gains(history, white, _gains(light), 0.015) for light in lights)


def _adapts(history: _History, calibration: Node) -> bool:
    if history.get("enabled", calibration) != "1":
        return False
    kind, _, _, adaptation, _, _ = _LIGHT.unpack_from(history.parameters(calibration), _LIGHT_OFFSET)
    return bool(kind != _SAME_AS_PIPELINE and adaptation != _NO_ADAPTATION)


def _is_manual_light(history: _History, calibration: Node, photo: RawPhoto) -> bool:
    """On import, darktable stores the camera's light as it is in a pipeline whose white is D50."""
    kind, _, _, _, x, y = _LIGHT.unpack_from(history.parameters(calibration), _LIGHT_OFFSET)
    colors, space = photo.colors, photo.picture.space
    if kind not in _GIVEN_BY_XY or space.matrix is None:
        return bool(kind != _AS_SHOT)
    as_shot = adapt_xyz(xy_to_xyz(D65), xy_to_xyz(D50)) @ space.to_xyz @ colors.to_rgb @ colors.neutral
    return not np.allclose((x, y), as_shot[:2] / as_shot.sum(), rtol=0, atol=0.002)
