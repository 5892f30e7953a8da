"""OpenEXR, keeping its attributes, windows and other channels."""

from pathlib import Path

import OpenImageIO

from steadywhite.color import curves
from steadywhite.color.spaces import SPACES, SRGB, ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.photo import oiio
from steadywhite.io.photo.raster import Raster, present

_ACES = ColorSpace.from_primaries(
    "aces2065-1", curves.LINEAR, (0.7347, 0.2653, 0, 1, 0.0001, -0.077), (0.32168, 0.33767)
)
# By the start of the attribute colorInteropID.
_NAMED = {
    "lin_ap0": _ACES,
    "lin_ap1": SPACES["acescg"],
    "lin_p3d65": SPACES["linear-display-p3"],
    "lin_rec2020": SPACES["linear-bt2020"],
    "lin_adobergb": SPACES["linear-adobe-rgb"],
}


def read(path: Path) -> Raster:
    with oiio.opened(path) as source:
        spec = OpenImageIO.ImageSpec(source.spec())
        if spec.deep or source.seek_subimage(1, 0):
            raise FileError(path, "is a deep or multi-part EXR; flatten it to one part")
        has_levels = source.seek_subimage(0, 1)
        source.geterror()
        pixels = oiio.read_pixels(source)
    names = [name.rpartition(".")[2] for name in spec.channelnames]
    colors = 3 if names[:3] == ["R", "G", "B"] else 1
    if colors == 1 and names[1:] not in ([], ["A"]):
        raise FileError(path, f"has no R, G and B channels, only {', '.join(spec.channelnames[:8])}")
    space = _NAMED.get(spec.get_string_attribute("colorInteropID").rpartition("_")[0], SRGB.linear)
    if points := spec.getattribute("chromaticities"):
        space = ColorSpace.from_primaries("exr", curves.LINEAR, points[:6], points[6:])
    has_integers = any(kind == OpenImageIO.UINT for kind in spec.channelformats)
    losses = {
        "its smaller levels were left out": has_levels,
        "its integer channels were rounded": has_integers,
    }
    return Raster(
        format="exr",
        pixels=pixels,
        colors=colors,
        has_alpha=spec.alpha_channel == colors,
        premultiplied=True,
        lossless=True,
        space=space,
        native={"spec": spec},
        extras=("other channels",) * (len(names) > colors + (spec.alpha_channel == colors)),
        losses=present(losses),
    )


def write(raster: Raster, path: Path, quality: int | None) -> None:
    oiio.write_pixels("exr", path, raster.native.get("spec") or oiio.spec_for(raster.pixels), raster.pixels)
