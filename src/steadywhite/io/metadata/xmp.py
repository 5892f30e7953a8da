"""XMP packets. They are edited as text, so that all else in them stays as it was."""

import re
from collections.abc import Mapping
from html import escape

THUMBNAILS = rb"(?:xmp|xap):Thumbnails"
CREDENTIALS = rb"dcterms:provenance"
COLOR_MODE = rb"photoshop:(?:ColorMode|ICCProfile)"
# What tells of a video, a gain map or more XMP elsewhere in the same file.
ATTACHMENTS = (
    rb"G?Camera:(?:MotionPhoto|MicroVideo)\w*|G?Container(?:_1_)?:Directory|hdrgm:\w+|xmpNote:HasExtendedXMP"
)
_END = b"</rdf:RDF>"
_EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b"</rdf:RDF></x:xmpmeta>"
)
_NAMESPACES = (
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"'
)
_LISTS = {"dc:subject": "Bag", "dc:creator": "Seq"} | dict.fromkeys(
    ("dc:title", "dc:rights", "dc:description"), "Alt"
)


def without(packet: bytes | None, names: bytes) -> bytes | None:
    """The packet less the properties whose names match a pattern, be they attributes or elements."""
    attribute = rb"""\s(?:%s)\s*=\s*(?:"[^"]*"|'[^']*')""" % names
    # An element ends before another of its name begins, which keeps the search linear.
    element = rb"<(%s)(?:\s[^<>]*)?(?:/>|>(?:[^<]++|<(?!/?\1[\s>]))*+</\1\s*>)" % names
    return packet and re.sub(element, b"", re.sub(attribute, b"", packet))


def with_missing(packet: bytes | None, properties: Mapping[str, list[str]]) -> bytes | None:
    """The packet with those of the `dc` and `photoshop` properties that it does not have yet."""
    elements = [
        _element(name, texts) for name, texts in properties.items() if name.encode() not in (packet or b"")
    ]
    if not elements:
        return packet
    added = f'<rdf:Description rdf:about="" {_NAMESPACES}>{"".join(elements)}</rdf:Description>'
    return (packet or _EMPTY).replace(_END, added.encode() + _END, 1)


def pointing_to_extension(digest: bytes) -> bytes:
    """The packet of a JPEG whose XMP needs more than one segment. `digest` is that XMP's MD5."""
    note = b'xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="%s"' % digest
    return _EMPTY.replace(_END, b'<rdf:Description rdf:about="" %s/>%s' % (note, _END))


def _element(name: str, texts: list[str]) -> str:
    texts = [escape(re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "", text)) for text in texts]
    if (kind := _LISTS.get(name)) is None:
        return f"<{name}>{texts[0]}</{name}>"
    language = ' xml:lang="x-default"' * (kind == "Alt")
    items = "".join(f"<rdf:li{language}>{text}</rdf:li>" for text in texts)
    return f"<{name}><rdf:{kind}>{items}</rdf:{kind}></{name}>"
