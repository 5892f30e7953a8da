"""What FFmpeg drops from an MP4 or MOV file: XMP, a camera's own boxes, and the meaning of its data tracks.

They are read from the source, and put into the finished output's header. Room for them is made by padding
the video track's name, so that no sample has to move.
"""

import io
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from steadywhite.io.video.boxes import Box, Place, children, edited, found, joined, places

_LARGEST_HEADER, _LONGEST_NOTE, _CHUNK = 1 << 28, 1 << 20, 1 << 20
_STRAY_BYTES = 64
_STRUCTURE = b"ftyp moov mdat free skip wide junk moof mfra sidx ssix styp pdin pnot PICT emsg prft".split()
_CONTENT_CREDENTIALS = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
_SPHERICAL = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_DESCRIPTIONS = "mdia/minf/stbl/stsd"
# A list of descriptions starts with a version and a count, and a video's description with its size and name.
_COUNT, _VIDEO_FIELDS = 8, 78
# The boxes of a video's description that hold for any encoding, with the side data that each is read as.
_LASTING = {
    b"amve": "AMBIENT_VIEWING_ENVIRONMENT",
    b"clli": "CONTENT_LIGHT_LEVEL",
    b"colr": "ICC_PROFILE",
    b"mdcv": "MASTERING_DISPLAY_METADATA",
    b"st3d": "STEREO3D",
    b"sv3d": "SPHERICAL",
    **dict.fromkeys((b"clap", b"gama", b"hfov", b"logs"), ""),
}
_DOLBY_VISION = b"dvvC"
# FFmpeg reads these as tags, which other containers can hold too.
_PLAIN_USER_DATA = b"meta chpl loci name titl auth dscp cprt perf gnre albm yrrc XMP_ free hnti WLOC".split()


@dataclass(frozen=True)
class Movie:
    """The header of a source. That of any other kind of file is empty.

    Attributes:
        extras: Where the outermost boxes lie that only describe the film.
        notes: How each of those begins.
    """

    path: Path
    header: bytes = b""
    extras: tuple[Place, ...] = ()
    notes: tuple[bytes, ...] = ()
    is_signed: bool = False

    @classmethod
    def of(cls, path: Path) -> Self:
        header, extras, signed = b"", dict[Place, bytes](), False
        with path.open("rb") as file:
            for place in _outermost(file):
                file.seek(place.inside)
                if place.kind == b"moov" and not header:
                    header = file.read(min(place.end - place.inside, _LARGEST_HEADER))
                elif place.kind not in _STRUCTURE:
                    note = file.read(min(place.end - place.inside, _LONGEST_NOTE))
                    signed |= note.startswith(_CONTENT_CREDENTIALS)
                    extras |= {} if note.startswith(_CONTENT_CREDENTIALS) else {place: note}
        return cls(path, header, tuple(extras), tuple(extras.values()), signed)

    def track(self, number: int) -> bytes:
        tracks = (box.content for box in children(self.header) if box.kind == b"trak")
        return next((track for track in tracks if _number(track) == number), b"")

    def formats(self, number: int) -> list[bytes]:
        """The four letters of each description of a track's samples."""
        return [box.kind for box in children(found(self.track(number), _DESCRIPTIONS)[_COUNT:])]

    def video_boxes(self, number: int) -> list[Box]:
        """Those in a video track's description."""
        descriptions = children(found(self.track(number), _DESCRIPTIONS)[_COUNT:])
        return children(descriptions[0].content[_VIDEO_FIELDS:]) if descriptions else []

    def has_camera_data(self, video: int) -> bool:
        """Whether there are boxes that are no tags, and so have no place in another container."""
        user_data = (box.kind for box in children(found(self.header, "udta")))
        return (
            any(not note.startswith(_XMP) for note in self.notes)
            or any(kind not in _PLAIN_USER_DATA and not kind.startswith(b"\xa9") for kind in user_data)
            or any(box.kind == b"logs" for box in self.video_boxes(video))
        )


@dataclass(frozen=True)
class Grafts:
    """The parts of `source` for an output whose tracks have the same numbers.

    `described` is filled with the tracks that the muxer cannot describe as they were.
    """

    source: Movie
    video: int
    keeps_dolby_vision: bool
    described: list[int] = field(default_factory=list)

    @property
    def padding(self) -> str:
        return "#" * (len(joined(self._user_data())) + sum(map(self._room, (self.video, *self.described))))

    @property
    def side_data(self) -> set[str]:
        """The kinds that they carry."""
        kinds = {_LASTING.get(box.kind, "") for box in self._lasting()}
        spherical = any(box.content.startswith(_SPHERICAL) for box in self._track_boxes(self.video))
        return kinds | ({"SPHERICAL", "STEREO3D"} if spherical else set())

    def write_into(self, path: Path) -> None:
        with path.open("rb+") as file:
            outermost = list(places(file))
            place = next(place for place in outermost if place.kind == b"moov")
            file.seek(place.inside)
            header = joined([Box(b"moov", self._header(file.read(place.end - place.inside)))])
            file.seek(place.start)
            if place is outermost[-1]:
                file.write(header)
                file.truncate()
            else:
                file.write(header + joined([Box(b"free", bytes(place.end - place.start - len(header) - 8))]))
                file.seek(outermost[-1].end)
            with self.source.path.open("rb") as source:
                for extra in self.source.extras:
                    source.seek(extra.start)
                    for at in range(extra.start, extra.end, _CHUNK):
                        file.write(source.read(min(_CHUNK, extra.end - at)))

    def _header(self, written: bytes) -> bytes:
        """The source's tags replace the muxer's, but for the chapters, which may have been cut."""
        chapters = [box for box in children(found(written, "udta")) if box.kind == b"chpl"]
        structure = [box for box in children(edited(written, "trak", self._track)) if box.kind != b"udta"]
        return joined([*structure, *self._user_data(chapters)])

    def _user_data(self, chapters: list[Box] | None = None) -> list[Box]:
        boxes = children(self.source.header)
        user_data = [
            child for box in boxes if box.kind == b"udta" for child in children(box.content)
            if child.kind not in (b"chpl", b"hnti")
        ]  # fmt: skip
        others = [box for box in boxes if box.kind in (b"meta", b"uuid")]
        return [*others, Box(b"udta", joined([*user_data, *(chapters or ())]))]

    def _track(self, written: bytes) -> bytes:
        number = _number(written)
        if number == self.video:
            written = edited(written, _DESCRIPTIONS, self._video_description)
        elif number in self.described:
            written = self._described_as_before(written, self.source.track(number))
        else:
            return written
        added = self._track_boxes(number)
        replaced = {b"udta", *(box.kind for box in added)}
        return joined([*(box for box in children(written) if box.kind not in replaced), *added])

    def _track_boxes(self, number: int) -> list[Box]:
        kinds = (b"udta", b"meta", b"uuid", *(() if number == self.video else (b"tref",)))
        return [box for box in children(self.source.track(number)) if box.kind in kinds]

    def _lasting(self) -> list[Box]:
        return [
            box
            for box in self.source.video_boxes(self.video)
            if (box.kind in _LASTING and not box.content.startswith((b"nclx", b"nclc")))
            or (box.kind == _DOLBY_VISION and self.keeps_dolby_vision)
        ]

    def _video_description(self, written: bytes) -> bytes:
        (kind, content), *others = children(written[_COUNT:])
        boxes = children(content[_VIDEO_FIELDS:])
        present = {box.kind for box in boxes if not box.content.startswith((b"nclx", b"nclc"))}
        boxes += [box for box in self._lasting() if box.kind not in present]
        return written[:_COUNT] + joined([Box(kind, content[:_VIDEO_FIELDS] + joined(boxes)), *others])

    @staticmethod
    def _described_as_before(written: bytes, before: bytes) -> bytes:
        for path in ("mdia/hdlr", _DESCRIPTIONS):
            written = edited(written, path, partial(lambda old, _: old, found(before, path)))

        def with_media_header(information: bytes) -> bytes:
            old = [box for box in children(found(before, "mdia/minf")) if box.kind.endswith(b"mhd")]
            return joined([*old, *(box for box in children(information) if not box.kind.endswith(b"mhd"))])

        return edited(written, "mdia/minf", with_media_header)

    def _room(self, number: int) -> int:
        """No less than what a track's header grows by."""
        track = self.source.track(number)
        tables = len(found(track, "mdia/minf/stbl")) - len(found(track, _DESCRIPTIONS))
        return len(track) - tables + 64


def _outermost(file: BinaryIO) -> list[Place]:
    """The boxes, and as one more whatever follows them: action cameras put their sensors' readings there."""
    whole = list(places(file))
    end, length = whole[-1].end if whole else 0, file.seek(0, io.SEEK_END)
    file.seek(end)
    return [*whole, Place(file.read(8)[4:], end, end, length)] if length - end > _STRAY_BYTES else whole


def _number(track: bytes) -> int:
    header = found(track, "tkhd")
    at = 20 if header.startswith(b"\x01") else 12
    return int.from_bytes(header[at : at + 4])
