"""What HEIC and AVIF share: all about the main picture but its codec."""

import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color.code_points import code_points_of, space_of_code_points
from steadywhite.errors import FileError, notify
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.boxes import Box
from steadywhite.io.photo.heif_container import Container, Item, Property, Reference
from steadywhite.io.photo.raster import ANIMATION, CREDENTIALS, GAIN_MAP, Raster, present, upright

IDENTITY_MATRIX, _UNSPECIFIED = 0, 2
_C2PA = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_ALPHA = tuple(
    bytes(4) + name
    for name in (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
)
_PICTURES = (b"hvc1", b"av01", b"grid", b"iden", b"iovl", b"jpeg")
_XMP_TYPE = b"application/rdf+xml"
_PROFILES = (b"prof", b"rICC")
_TURNS = (b"irot", b"imir")
# The properties that only the encoder can state.
_OF_THE_CODING = (b"hvcC", b"av1C", b"ispe", b"pixi", b"clap", b"colr", b"a1op", b"a1lx", b"lsel", b"rloc")
_PADDING = 4096


def opened(path: Path) -> tuple[bytes, Container]:
    content = path.read_bytes()
    container = Container.parse(content)
    if any(box.name == b"moov" for box in container.trailer):
        raise FileError(path, ANIMATION)
    check_size(path, *struct.unpack(">4xII", container.items[container.primary].find(b"ispe") or bytes(12)))
    return content, container


def coding_property(container: Container, name: bytes, start: bytes = b"") -> bytes | None:
    """Of the main picture, or else of its tiles."""
    numbers = [container.primary, *container.with_parts([container.primary])]
    return next(filter(None, (container.items[number].find(name, start) for number in numbers)), None)


def orientation_of(container: Container) -> int:
    """As EXIF would state it. The EXIF in such a file has no say."""
    shown = stored = np.arange(6).reshape(2, 3)
    for (name, body), _ in container.items[container.primary].properties:
        if name in _TURNS:
            shown = np.rot90(shown, body[0] & 3) if name == b"irot" else np.flip(shown, body[0] & 1)
    return next(turn for turn in range(1, 9) if np.array_equal(upright(stored, turn), shown))


def raster_of(format_name: str, path: Path, container: Container, pixels: Array, bits: int) -> Raster:
    """`pixels` are cropped, but not turned."""
    profile = next(
        (body[4:] for kind in _PROFILES if (body := coding_property(container, b"colr", kind))), None
    )
    if nclx := coding_property(container, b"colr", b"nclx"):
        primaries, transfer, matrix = struct.unpack_from(">4x3H", nclx)
    else:
        primaries, transfer, matrix = (_UNSPECIFIED,) * 3 if profile else _stream_code_points(path)
    stated = (primaries, transfer) != (_UNSPECIFIED, _UNSPECIFIED)
    block, packet = (_metadata(container, kind) for kind in (b"Exif", b"mime"))
    signed = [box for box in container.trailer if box.name == b"uuid" and box.body.startswith(_C2PA)]
    losses = {
        CREDENTIALS: signed,
        "data that none of its parts names was left out": container.unused_bytes > _PADDING,
    }
    return Raster(
        format=format_name,
        pixels=pixels,
        colors=1 if pixels.shape[2] < 3 else 3,
        has_alpha=pixels.shape[2] in (2, 4),
        bits=bits,
        # Encoders store RGB itself only when asked to lose nothing.
        lossless=matrix == IDENTITY_MATRIX,
        space=icc.space_of_profile(profile)
        or (space_of_code_points(primaries, transfer) if stated else None),
        orientation=orientation_of(container),
        icc=profile,
        exif=None if block is None else exif.from_box(container.items[block].data),
        xmp=None if packet is None else container.items[packet].data,
        native={
            "container": replace(container, trailer=[box for box in container.trailer if box not in signed]),
            "code points": (primaries, transfer),
            "size": path.stat().st_size,
        },
        extras=_extras(container),
        losses=present(losses),
    )


def _stream_code_points(path: Path) -> tuple[int, int, int]:
    """Where the container states no colours, the coded stream may."""
    import av

    with suppress(av.FFmpegError, IndexError), path.open("rb") as file, av.open(file, "r", "mp4") as video:
        stream = video.streams.video[0].codec_context
        return stream.color_primaries, stream.color_trc, stream.colorspace
    return _UNSPECIFIED, _UNSPECIFIED, _UNSPECIFIED


def _metadata(container: Container, kind: bytes) -> int | None:
    """The number of the main picture's EXIF or XMP. An item that describes no picture describes the file."""
    linked = {link.source for link in container.references}
    for number in (*container.sources(b"cdsc", container.primary), *sorted(set(container.items) - linked)):
        item = container.items[number]
        if item.kind == kind and (kind == b"Exif" or _XMP_TYPE in item.label):
            return number
    return None


def _other_pictures(container: Container) -> set[int]:
    serving = {link.source for link in container.references if link.kind in (b"thmb", b"auxl")}
    parts = {number for link in container.references if link.kind == b"dimg" for number in link.targets}
    shown = {number for number, item in container.items.items() if item.kind in _PICTURES and not item.hidden}
    return shown - serving - parts - {container.primary}


def _has_video(container: Container) -> bool:
    in_items = any(b"video/" in item.label for item in container.items.values())
    return in_items or any(box.name == b"mpvd" or b"ftyp" in box.body for box in container.trailer)


def _extras(container: Container) -> tuple[str, ...]:
    roles = [
        role
        for item in container.items.values()
        if (role := item.find(b"auxC")) and not role.startswith(_ALPHA)
    ]
    gain_maps = [role for role in roles if b"gainmap" in role]
    return present(
        {
            GAIN_MAP: gain_maps or any(item.kind == b"tmap" for item in container.items.values()),
            "depth map or mattes": len(roles) > len(gain_maps),
            "other pictures": _other_pictures(container),
            "motion photo's video": _has_video(container),
        }
    )


def code_points_for(raster: Raster) -> tuple[int, int]:
    if "code points" in raster.native:
        return raster.native["code points"]  # type: ignore[no-any-return]
    return (None if raster.icc or not raster.space else code_points_of(raster.space)) or (_UNSPECIFIED,) * 2


def completed(raster: Raster, encoded: bytes) -> bytes:
    """An encoder's file of only the pixels, with all else that the raster holds."""
    container = Container.parse(encoded)
    main = container.items[container.primary]
    coding = (coding_property(container, b"colr", b"nclx") or b"")[8:]
    colors = [b"nclx" + struct.pack(">HH", *code_points_for(raster)) + coding] * bool(coding)
    colors += [b"prof" + raster.icc] if raster.icc else []
    others = [entry for entry in main.properties if entry.box.name != b"colr"]
    main.properties = [*others, *(Property(Box(b"colr", body)) for body in colors)]
    if "container" in raster.native:
        container = _replacing_main_picture(raster.native["container"], container)
        main = container.items[container.primary]
    # Those that transform the picture must come last.
    main.properties.sort(key=lambda entry: entry.box.name in (b"clap", *_TURNS))
    block = raster.exif and len(exif.MARKER).to_bytes(4) + exif.MARKER + raster.exif
    for kind, data, label in ((b"Exif", block, b"\0"), (b"mime", raster.xmp, b"\0" + _XMP_TYPE + b"\0")):
        if data and (number := _metadata(container, kind)) is not None:
            container.items[number] = replace(container.items[number], data=data)
        elif data:
            container.items[number := container.free_number()] = Item(kind, data, label)
            container.references.append(Reference(b"cdsc", number, (container.primary,)))
    return _with_video_found(bytes(container), container, raster.native.get("size", 0))


def _replacing_main_picture(old: Container, new: Container) -> Container:
    """The old file with the new one's picture and alpha. Its thumbnails go: viewers make their own."""
    number, properties = old.primary, old.items[old.primary].properties
    if _other_pictures(old) or _has_video(old):
        notify("the pictures or video attached to it were kept, but not corrected")
    alphas = [source for source in old.sources(b"auxl", number) if old.items[source].find(b"auxC", _ALPHA)]
    stale = old.with_parts([number, *alphas, *old.sources(b"thmb", number)]) - {number}
    kept = old.without(stale - old.with_parts(list(_other_pictures(old))))
    kept.references = [link for link in kept.references if link[:2] != (b"dimg", number)]
    first = old.free_number()
    numbers = {other: first + index for index, other in enumerate(new.items)} | {new.primary: number}
    for alpha in new.sources(b"auxl", new.primary):
        new.items[alpha].properties += [entry for entry in properties if entry.box.name in _TURNS]
    main = new.items[new.primary]
    carried = [entry for entry in properties if entry.box.name not in _OF_THE_CODING]
    stated = {entry.box.name for entry in carried}
    main.properties = [*(entry for entry in main.properties if entry.box.name not in stated), *carried]
    kept.items |= {numbers[other]: item for other, item in new.items.items()}
    kept.references += [
        Reference(kind, numbers[source], tuple(numbers[target] for target in targets))
        for kind, source, targets in new.references
    ]
    kept.brands = new.brands + b"tmap" * (b"tmap" in old.brands)
    return kept


def _with_video_found(content: bytes, container: Container, old_size: int) -> bytes:
    """Samsung's trailer states where the video starts, counted from the start of the file."""
    samsung = dict(container.trailer).get(b"sefd", b"")
    if (at := samsung.find(b"mpv2")) < 0:
        return content
    start, at = (
        int.from_bytes(samsung[at + 4 : at + 8]) + len(content) - old_size,
        content.rfind(samsung) + at + 4,
    )
    return (
        content[:at] + start.to_bytes(4) + content[at + 4 :]
        if content[start + 4 : start + 8] == b"ftyp"
        else content
    )
