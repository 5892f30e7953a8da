"""What a RAW file says about the photo, for its developed picture to carry: EXIF, IPTC and XMP."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image
from PIL.ExifTags import IFD, Base

from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import notify
from steadywhite.io.metadata import exif
from steadywhite.io.metadata.directories import directories
from steadywhite.io.metadata.exif import Tags

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_PACKET = re.compile(rb"<(x:x[ma]pmeta|rdf:RDF)[\s>].*?</\1>", re.DOTALL)
_FOR_EXTENSION = re.compile(rb"""SidecarForExtension(?:=["']|>)(\w+)""")
# An editor's settings would be applied a second time, and the rest describes the sensor data.
_NOT_OF_THE_RESULT = re.compile(
    r"\{http://(ns\.adobe\.com/camera-raw-|darktable\.sf\.net/)"
    r"|\{http://ns\.adobe\.com/tiff/1\.0/\}(?!Make|Model|Artist|Copyright|ImageDescription)"
    r"|.*\}(format|about|Pixel[XY]Dimension|ColorSpace|CFAPattern|SidecarForExtension|EmbeddedXMPDigest)$"
)
# The maker note points into the RAW file.
_OF_THE_SENSOR = (Base.MakerNote, IFD.Interop, Base.ExifImageWidth, Base.ExifImageHeight, Base.CFAPattern)
_UNCALIBRATED = 0xFFFF


def read_tags(content: bytes, embedded: Image.Image | None, libraw: Any) -> Tags:
    """From the file's own directories, else from its embedded JPEG, else what LibRaw has found."""
    if content[4:11] == b"ftypcrx":
        # Canon's CR3 keeps each directory in a box, as a TIFF file of its own.
        first, details, place = (_tiff_tags(_box(content, name)) for name in (b"CMT1", b"CMT2", b"CMT4"))
        tags = first | {IFD.Exif: details, IFD.GPSInfo: place}
    else:
        tags = _tiff_tags(content)
    shown = exif.read_tags(embedded.info.get("exif")) if embedded else {}
    other = libraw.other
    found = {Base.ExposureTime: other.shutter_speed, Base.FNumber: other.aperture}
    found |= {Base.FocalLength: other.focal_length, Base.ISOSpeedRatings: min(round(other.iso_speed), 65535)}
    if other.timestamp.year > 1970:
        found[Base.DateTimeOriginal] = f"{other.timestamp:%Y:%m:%d %H:%M:%S}"
    details = {key: value for key, value in found.items() if value} | shown.get(IFD.Exif, {})
    return _trimmed(shown | tags) | {IFD.Exif: _trimmed(details | tags.get(IFD.Exif, {}))}


def _trimmed(tags: Tags) -> Tags:
    """Cameras pad their texts, and leave some empty."""
    texts = {key: value.partition("\0")[0].strip() for key, value in tags.items() if isinstance(value, str)}
    return {key: value for key, value in (tags | texts).items() if value != ""}


def _box(content: bytes, name: bytes) -> bytes:
    start = content.find(name, 4, 1 << 20)
    return content[start + 4 : start - 4 + int.from_bytes(content[start - 4 : start])] if start > 0 else b""


def _tiff_tags(content: bytes) -> Tags:
    if content[:4] in (b"IIRO", b"IIRS", b"MMOR", b"IIU\0"):
        # Olympus and Panasonic write TIFF under marks of their own.
        content = (b"II*\0" if content.startswith(b"II") else b"MM\0*") + content[4:]
    return exif.read_tags(io.BytesIO(content))


def exif_block(tags: Tags, space: ColorSpace) -> bytes | None:
    details = {key: value for key, value in tags[IFD.Exif].items() if key not in _OF_THE_SENSOR}
    details[Base.ColorSpace] = 1 if space == SRGB else _UNCALIBRATED
    return exif.block_of(tags | {IFD.Exif: details, Base.Orientation: 1})


def iptc_block(content: bytes) -> bytes | None:
    return _block(content, Base.IPTCNAA)


def _block(content: bytes, tag: int) -> bytes | None:
    """A tag's bytes, whatever its type, if the file is a kind of TIFF."""
    first = next(directories(content), None) if content[:2] in (b"II", b"MM") else None
    return None if first is None else first.raw(tag)


def own_xmp(content: bytes) -> bytes | None:
    """The XMP inside a RAW file, without its padding."""
    # Files that are no kind of TIFF keep it near their start, in a box or in their JPEG.
    found = _PACKET.search(_block(content, Base.XMLPacket) or content[: 1 << 21])
    return found and found[0]


def xmp_packet(path: Path, own: bytes | None) -> bytes | None:
    """The rating, keywords, rights and the like: the file's own, and over them those of its sidecars."""
    packets = {path: own or b""}
    sidecars = [
        base.with_name(base.name + end) for base in (path.with_suffix(""), path) for end in (".xmp", ".XMP")
    ]
    for sidecar in sorted(filter(Path.is_file, sidecars), key=lambda file: file.stat().st_mtime):
        with suppress(OSError):
            stated = _FOR_EXTENSION.search(packet := sidecar.read_bytes())
            if not stated or f".{stated[1].decode().lower()}" == path.suffix.lower():
                packets[sidecar] = packet
    properties: dict[str, ElementTree.Element] = {}
    for source, packet in packets.items():
        try:
            properties |= _properties(packet)
        except ElementTree.ParseError:
            notify(f"the XMP of {source.name} is damaged, and was not carried over")
    if not properties:
        return None
    ElementTree.register_namespace("rdf", _RDF[1:-1])
    root = ElementTree.Element(f"{_RDF}RDF")
    ElementTree.SubElement(root, f"{_RDF}Description", {f"{_RDF}about": ""}).extend(properties.values())
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'{ElementTree.tostring(root, "unicode")}</x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def _properties(packet: bytes) -> dict[str, ElementTree.Element]:
    if not (found := _PACKET.search(packet)):
        return {}
    parser = ElementTree.iterparse(io.BytesIO(found[0]), ["start-ns"])
    for _, (prefix, namespace) in parser:
        # Many readers look for the usual prefixes.
        if prefix and not re.fullmatch(r"ns\d+|xml", prefix):
            ElementTree.register_namespace(prefix, namespace)
    properties = {}
    root = parser.root  # type: ignore[attr-defined]
    for description in next(root.iter(f"{_RDF}RDF"), root).findall(f"{_RDF}Description"):
        for name, value in (item for item in description.items() if item[1]):
            properties[name] = ElementTree.Element(name)
            properties[name].text = value
        properties |= {element.tag: element for element in description}
    return {name: element for name, element in properties.items() if not _NOT_OF_THE_RESULT.match(name)}
