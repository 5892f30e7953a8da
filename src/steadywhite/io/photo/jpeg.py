"""JPEG, keeping its quantisation tables, subsampling, metadata segments and attached pictures."""

import hashlib
import io
import re
import struct
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from steadywhite.arrays import Array
from steadywhite.color.spaces import SPACES, SRGB
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError, notify, notify_loss
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc, photoshop, xmp
from steadywhite.io.photo import jpeg_segments
from steadywhite.io.photo.jpeg_segments import APP0, APP1, APP2, APP11, APP13, APP14, COMMENT, Segment
from steadywhite.io.photo.jpeg_trailer import INDEX, Trailer
from steadywhite.io.photo.previews import with_fresh_previews
from steadywhite.io.photo.raster import CREDENTIALS, Raster, present, rescaled
from steadywhite.io.photo.values import Values

DEFAULT_QUALITY = 95
_LOSSLESS_FRAMES = (0xC3, 0xCB)
# The segments that are written from a raster's own fields.
_KINDS = {
    "JFIF": (APP0, b"JFIF\0"),
    "EXIF": (APP1, exif.MARKER),
    "XMP": (APP1, b"http://ns.adobe.com/xap/1.0/\0"),
    "ICC": (APP2, b"ICC_PROFILE\0"),
    "IPTC": (APP13, b"Photoshop 3.0\0"),
}
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PIECE = 65400
# Faults of form that cameras commit, and that cost no pixel.
_HARMLESS = re.compile("JFIF|Adobe|Invalid SOS|ICC|subsampling|extraneous bytes before marker 0x(?!d[0-79])")


def read(path: Path) -> Raster:
    return _decoded(path.read_bytes(), path)


def _decoded(content: bytes, path: Path | None = None) -> Raster:
    parts = jpeg_segments.parse(content)
    bits, height, width, components = struct.unpack_from(">BHHB", parts.frame.body)
    check_size(path or Path(), width, height)
    found, layout, losses = _sorted(parts.metadata)
    block, packet = (found[kind][0] if found[kind] else None for kind in ("EXIF", "XMP"))
    profile = b"".join(piece[2:] for piece in sorted(set(found["ICC"]))) or None
    resources, lossless = b"".join(found["IPTC"]) or None, parts.frame.marker in _LOSSLESS_FRAMES
    bare = jpeg_segments.without_metadata(content, parts)
    if lossless or bits != 8:
        pixels, coding = _rare_pixels(bare, parts.end, bits), {}
    else:
        pixels, coding = _pixels(bare, components, path), _coding(bare)
    if components == 4:
        pixels, loss = icc.cmyk_to_srgb(~pixels, profile)
        profile, packet, losses = (
            icc.profile_of_space(SRGB),
            xmp.without(packet, xmp.COLOR_MODE),
            (*losses, loss),
        )
    jfif = found["JFIF"][0][:7].ljust(7, b"\0") if found["JFIF"] else None
    unit, *density = struct.unpack(">2xBHH", jfif or bytes(7))
    inch, trailer = {1: 1.0, 2: 2.54}.get(unit), Trailer.of(content, parts)
    kept = [part for part in layout if isinstance(part, Segment)]
    extras = {
        "comment": any(part.marker == COMMENT for part in kept),
        "extended XMP": any(part.is_a(APP1, _MORE_XMP) for part in kept),
    }
    return Raster(
        format="jpeg",
        pixels=pixels,
        colors=1 if components == 1 else 3,
        bits=bits,
        lossless=lossless,
        space=icc.space_of_profile(profile) or (SPACES["adobe-rgb"] if _states_adobe_rgb(block) else None),
        orientation=exif.orientation_of(block),
        icc=profile,
        exif=block,
        xmp=packet,
        iptc=photoshop.iptc_in(resources),
        photoshop=resources,
        dpi=(inch * density[0], inch * density[1]) if inch else None,
        native={"coding": coding, "layout": layout, "jfif": jfif, "trailer": trailer},
        extras=(*trailer.extras, *present(extras)),
        losses=losses,
    )


def _sorted(metadata: list[Segment]) -> tuple[dict[str, list[bytes]], list[str | Segment], tuple[str, ...]]:
    """The bodies of each known kind; those kinds and the other segments to keep, in order; and the losses."""
    found, layout, losses = defaultdict[str, list[bytes]](list), list[str | Segment](), dict[str, None]()
    # Boxes span segments that share a number and a type.
    boxes = [part.body for part in metadata if part.is_a(APP11, b"JP")]
    signed = {body[2:4] for body in boxes if b"c2pa" in body[:64]}
    for part in metadata:
        kind = next((kind for kind, start in _KINDS.items() if part.is_a(*start)), None)
        if kind and not (kind in ("EXIF", "XMP") and found[kind]):
            found[kind].append(part.body.removeprefix(_KINDS[kind][1]))
            layout.append(kind)
        elif part.is_a(APP11, b"JP") and part.body[2:4] in signed:
            losses[CREDENTIALS] = None
        elif part.is_a(APP11, b"JP") and part.body[12:16] != b"jumb":
            losses["its JPEG XT layers were left out"] = None
        elif not (part.is_a(APP0, b"JFXX\0") or part.is_a(APP14, b"Adobe")):
            layout.append(part)
    return found, layout, tuple(losses)


def _states_adobe_rgb(block: bytes | None) -> bool:
    """Cameras mark it in EXIF, with no profile."""
    tags = exif.read_tags(block) if block and b"R03\0" in block else {}
    return bool(tags.get(IFD.Exif, {}).get(IFD.Interop, {}).get(1) == "R03")


def _pixels(content: bytes, components: int, path: Path | None) -> Array:
    """Pillow passes over damage within the pixels, so a stricter reader comes first."""
    try:
        if find_spec("simplejpeg"):
            import simplejpeg

            # Four bytes a pixel is Pillow's own layout, so that encoding needs no copy.
            return np.asarray(simplejpeg.decode_jpeg(content, {1: "GRAY", 4: "CMYK"}.get(components, "RGBX")))
        if path:  # simplejpeg has no wheels for the newest Python
            from steadywhite.io.photo import oiio

            with oiio.opened(path) as source:
                oiio.read_pixels(source)
    except ValueError as fault:
        if "extraneous bytes before marker 0xd9" in str(fault):
            notify("it has stray bytes after its pixels; check the result for damage")
        elif not _HARMLESS.search(str(fault)):
            raise
    pixels = np.atleast_3d(np.array(JpegImageFile(io.BytesIO(content))))
    return ~pixels if components == 4 else pixels


def _rare_pixels(content: bytes, end: int | None, bits: int) -> Array:
    """Of a lossless or a 12-bit file."""
    import imagecodecs

    if end is None:
        raise ValueError("the file ends early")
    return rescaled(np.atleast_3d(imagecodecs.jpeg8_decode(content)), bits, 8 if bits <= 8 else 16)


def _coding(content: bytes) -> dict[str, Any]:
    """Pillow's options for coding it alike. It cannot write rare layouts; full chroma then loses nothing."""
    header = JpegImageFile(io.BytesIO(content))
    tables = [header.quantization[layer[3]] for layer in header.layer[:3]]
    stores_rgb = (
        header.mode == "RGB" and "jfif" not in header.info and header.info.get("adobe_transform") == 0
    )
    return {
        "qtables": tables[:2] if tables[1:2] == tables[2:] else tables,
        "subsampling": 0 if stores_rgb else max(0, get_sampling(header)),
        "progressive": bool(header.info.get("progressive")),
        "keep_rgb": stores_rgb,
    }


def with_views_corrected(raster: Raster, correction: Correction) -> Raster:
    """Its large previews and other views of the scene get the main picture's correction."""

    def corrected(content: bytes) -> bytes:
        try:
            view = _decoded(content)
        except (ValueError, LookupError, SyntaxError, OSError, FileError):
            notify("a picture attached to it is damaged, and was kept as it is")
            return content
        if view.colors == 1:
            return content
        picture = Values(view, correction.space).picture
        correction(picture, in_place=True)
        return _encoded(with_fresh_previews(view, picture, 1), None)

    trailer = raster.native["trailer"]
    if trailer.has_unlisted:
        notify("the pictures or video attached to it were kept, but not corrected")
    return replace(raster, native={**raster.native, "trailer": trailer.with_views(corrected)})


def write(raster: Raster, path: Path, quality: int | None) -> None:
    path.write_bytes(_encoded(raster, quality))


def _encoded(raster: Raster, quality: int | None) -> bytes:
    coded = _coded_pixels(raster, quality)
    fresh, segments = _metadata_segments(raster, is_jfif=coded[3] == APP0), list[Segment]()
    for part in raster.native.get("layout", ()):
        segments += fresh.pop(part, []) if isinstance(part, str) else [part]
    segments += [segment for rest in fresh.values() for segment in rest]
    main, trailer = jpeg_segments.assembled(segments, coded), raster.native.get("trailer", Trailer())
    for number, segment in enumerate(segments):
        if segment.is_a(APP2, INDEX):
            return bytes(trailer.after(main, segment.body, 6 + len(jpeg_segments.packed(segments[:number]))))
    return bytes(main + trailer.content)


def _coded_pixels(raster: Raster, quality: int | None) -> bytes:
    pixels, (height, width, channels) = np.ascontiguousarray(raster.pixels), raster.pixels.shape
    lossless = raster.lossless and not quality
    if lossless or pixels.dtype == np.uint16:
        import imagecodecs

        bits = raster.depth if lossless else 12
        codes = rescaled(pixels, 8 * pixels.itemsize, bits)
        level = None if lossless else quality or DEFAULT_QUALITY
        return bytes(
            imagecodecs.jpeg8_encode(codes, level, lossless=lossless, bitspersample=bits, subsampling="444")
        )
    coding = {"subsampling": 0, **raster.native.get("coding", {})}
    if quality or "qtables" not in coding:
        coding |= {"qtables": None, "quality": quality or DEFAULT_QUALITY}
    mode, encoded = {1: "L", 3: "RGB", 4: "RGBX"}[channels], io.BytesIO()
    Image.frombuffer(mode, (width, height), pixels, "raw", mode, 0, 1).save(encoded, "JPEG", **coding)
    return encoded.getvalue()


def _metadata_segments(raster: Raster, is_jfif: bool) -> dict[str, list[Segment]]:
    dots = (min(max(round(density), 1), 65535) for density in raster.dpi or (1, 1))
    jfif = raster.native.get("jfif", struct.pack(">BBBHH", 1, 1, bool(raster.dpi), *dots))
    profile, packet, extension = _pieces(raster.icc), raster.xmp, []
    if packet and not _fits("XMP", packet):
        digest = hashlib.md5(packet, usedforsecurity=False).hexdigest().upper().encode()
        heads = (struct.pack(">II", len(packet), start) for start in range(0, len(packet), _PIECE))
        extension = [
            _MORE_XMP + digest + head + piece for head, piece in zip(heads, _pieces(packet), strict=True)
        ]
        packet = xmp.pointing_to_extension(digest)
    bodies = {
        "JFIF": [jfif + bytes(2)] if jfif and is_jfif else [],
        "EXIF": [block] if (block := _fitted_exif(raster.exif)) else [],
        "XMP": [packet] if packet else [],
        "ICC": [bytes([number, len(profile)]) + piece for number, piece in enumerate(profile, 1)],
        "IPTC": _pieces(photoshop.with_iptc(raster.photoshop, raster.iptc)),
    }
    segments = {
        kind: [Segment(marker, name + body) for body in bodies[kind]]
        for kind, (marker, name) in _KINDS.items()
    }
    segments["XMP"] += [Segment(APP1, body) for body in extension]
    return segments


def _pieces(data: bytes | None) -> list[bytes]:
    return [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)] if data else []


def _fits(kind: str, body: bytes) -> bool:
    return len(_KINDS[kind][1]) + len(body) <= jpeg_segments.LARGEST_BODY


def _fitted_exif(block: bytes | None) -> bytes | None:
    if block is None or _fits("EXIF", block):
        return block
    tags = exif.read_tags(block)
    tags.get(IFD.Exif, {}).pop(Base.MakerNote, None)
    smaller = exif.block_of(tags)
    kept = smaller if smaller and _fits("EXIF", smaller) else None
    notify_loss(f"its EXIF is too large for a JPEG, so {'its maker note' if kept else 'it'} was left out")
    return kept
