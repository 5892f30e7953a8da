"""JPEG, keeping its quantisation tables, subsampling, metadata segments and gain map."""

import io
import re
import struct
from pathlib import Path

import numpy as np
import simplejpeg
from PIL import Image
from PIL.ExifTags import IFD
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from steadywhite.arrays import Array
from steadywhite.color.spaces import SPACES, SRGB
from steadywhite.errors import notify
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.raster import Raster

DEFAULT_QUALITY = 95
_LARGEST_SEGMENT = 65533
_XMP_MARKER = b"http://ns.adobe.com/xap/1.0/\0"
_MULTI_PICTURE = b"MPF\0"
# The encoder writes these for the new pixels. The picture's old content credentials (JP) no longer hold.
_REWRITTEN = (b"JFIF\0", b"JFXX\0", b"Adobe", b"ICC_PROFILE\0", b"JP")
_GAIN_MAP = re.compile(rb"hdrgm:|HDRGainMap|urn:iso:std:iso:ts:21496")
# Faults of form that cameras commit, and that cost no pixel.
_HARMLESS = re.compile("JFIF|Adobe|Invalid SOS|ICC|extraneous bytes before marker 0x(?!d[0-79])")


def read(path: Path) -> Raster:
    content = path.read_bytes()
    stream = io.BytesIO(content)
    header = JpegImageFile(stream)
    check_size(path, *header.size)
    end = content.find(b"\xff\xd9", stream.tell())
    profile, block = header.info.get("icc_profile"), header.info.get("exif", b"").removeprefix(exif.MARKER)
    # Four bytes a pixel is Pillow's own layout, so that encoding needs no copy.
    pixels = _decode(content, {"L": "GRAY", "CMYK": "CMYK"}.get(header.mode, "RGBX"))
    if header.mode == "CMYK":
        ink = Image.frombuffer("CMYK", header.size, ~pixels, "raw", "CMYK", 0, 1)
        pixels, profile = icc.cmyk_to_srgb(ink, profile), icc.profile_of_space(SRGB)
    space = icc.space_of_profile(profile)
    # Cameras mark Adobe RGB in EXIF, with no profile.
    if (
        space is None
        and b"R03\0" in block
        and exif.read_tags(block).get(IFD.Exif, {}).get(IFD.Interop, {}).get(1) == "R03"
    ):
        space = SPACES["adobe-rgb"]
    trailer = content[end + 2 :] if end > 0 else b""
    native = {
        "qtables": [header.quantization[key] for key in sorted(header.quantization)],
        "subsampling": _subsampling(header),
        "progressive": bool(header.info.get("progressive")),
        "segments": [(name, body) for name, body in header.applist if not body.startswith(_REWRITTEN)],
        "trailer": trailer,
        "index_to_end": end + 2 - content.find(_MULTI_PICTURE),
    }
    extras = (
        ["HDR gain map"]
        if _GAIN_MAP.search(trailer)
        else ["attached pictures or video"] * (len(trailer) > 4096)
    )
    return Raster(
        format="jpeg",
        pixels=pixels,
        colors=1 if header.mode == "L" else 3,
        space=space,
        orientation=exif.orientation_of(block),
        icc=profile,
        exif=block or None,
        xmp=header.info.get("xmp"),
        dpi=header.info["dpi"] if header.info.get("jfif_unit") else None,
        native=native,
        extras=(*extras, *["IPTC block"] * ("photoshop" in header.info)),
        converted=header.mode == "CMYK",
    )


def _decode(content: bytes, layout: str) -> Array:
    try:
        return np.asarray(simplejpeg.decode_jpeg(content, layout))
    except ValueError as fault:
        if "extraneous bytes before marker 0xd9" in str(fault):
            notify("it has stray bytes after its pixels; check the result for damage")
        elif not (_HARMLESS.search(str(fault)) or "subsampling" in str(fault)):
            raise
    # Pillow passes over such faults, and still refuses a truncated file.
    image = JpegImageFile(io.BytesIO(content))
    return ~np.array(image) if layout == "CMYK" else np.atleast_3d(np.array(image))


def _subsampling(header: JpegImageFile) -> int:
    """Pillow's code. It cannot write rare layouts such as 4:4:0; full chroma then loses nothing."""
    return max(0, get_sampling(header))


def write(raster: Raster, path: Path, quality: int | None) -> None:
    native, (height, width, channels) = raster.native, raster.pixels.shape
    mode = {1: "L", 3: "RGB", 4: "RGBX"}[channels]
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(raster.pixels), "raw", mode, 0, 1)
    segments = native["segments"] if native else _metadata_segments(raster)
    encoded = io.BytesIO()
    image.save(
        encoded,
        "JPEG",
        **(
            {"qtables": native["qtables"]}
            if native and not quality
            else {"quality": quality or DEFAULT_QUALITY}
        ),
        subsampling=native.get("subsampling", 0),
        progressive=native.get("progressive", False),
        dpi=raster.dpi or (0, 0),
        icc_profile=raster.icc,
        extra=b"".join(_segment(name, body) for name, body in segments),
    )
    content = bytearray(encoded.getbuffer())
    if any(body.startswith(_MULTI_PICTURE) for _, body in segments):
        _move_attached_pictures(content, native["index_to_end"])
    if "attached pictures or video" in raster.extras:
        notify("the pictures or video attached to it were kept, but not corrected")
    with path.open("wb") as file:
        file.writelines([content, native.get("trailer", b"")])


def _segment(name: str, body: bytes) -> bytes:
    marker = 0xFE if name == "COM" else 0xE0 + int(name.removeprefix("APP"))
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def _metadata_segments(raster: Raster) -> list[tuple[str, bytes]]:
    segments = []
    for kind, marker, body in (("EXIF", exif.MARKER, raster.exif), ("XMP", _XMP_MARKER, raster.xmp)):
        if body and len(marker + body) > _LARGEST_SEGMENT:
            notify(f"its {kind} is too large for a JPEG and was left out")
        elif body:
            segments.append(("APP1", marker + body))
    return segments


def _move_attached_pictures(content: bytearray, old_index_to_end: int) -> None:
    """Mend the multi-picture index, whose offsets lead past the main picture to its gain map."""
    index = content.find(_MULTI_PICTURE)
    start, shift = index + len(_MULTI_PICTURE), len(content) - index - old_index_to_end
    order = "<" if content[start : start + 2] == b"II" else ">"
    directory = start + struct.unpack_from(f"{order}I", content, start + 4)[0]
    for number in range(struct.unpack_from(f"{order}H", content, directory)[0]):
        tag, _, length, offset = struct.unpack_from(f"{order}HHII", content, directory + 2 + 12 * number)
        if tag == 0xB002:
            entries = np.frombuffer(content, f"{order}u4", length // 4, start + offset).reshape(-1, 4)
            entries[0, 1] = len(content)
            entries[1:, 2] = entries[1:, 2].astype(np.int64) + shift
