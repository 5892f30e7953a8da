"""Everything in a file but the main video: sound, subtitles, other tracks, chapters and tags."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

from av import AudioStream, Packet
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Stream

from steadywhite.errors import notify
from steadywhite.io.video.muxer_probe import starts

Carrier: TypeAlias = Callable[["Packet[Any] | None"], "list[Packet[Any]]"]

QUICKTIME = ("mov", "mp4", "3gp")
# These describe the old file's bytes, and the muxer writes its own.
_STALE_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration")
_QUICKTIME_TAGS = {
    *("title", "artist", "album", "album_artist", "composer", "date", "comment", "genre", "copyright"),
    *("description", "keywords", "location", "location-eng", "creation_time", "timecode"),
}


def fresh_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if key.lower() not in _STALE_TAGS}


def needs_free_form_tags(source: InputContainer) -> bool:
    """Whether some tags, such as a phone's make and position, have no box of their own in MP4 and MOV."""
    return any(key.lower() not in _QUICKTIME_TAGS for key in fresh_tags(source.metadata))


def copy_labels(source: Stream, target: Stream) -> None:
    target.metadata.update(fresh_tags(source.metadata))
    target.disposition = source.disposition


def add_companion(stream: Stream, output: OutputContainer) -> Carrier | None:
    """What turns the stream's packets, and a final None, into the output's. None if it is left out."""
    if stream.type == "data" and ("timecode" in stream.metadata or stream.discard == Discard.all):
        # The muxer makes timecode and chapter tracks anew, from the tags and the chapters.
        return None
    if _fits(stream, output.format.name):
        return _copier(stream, output)
    if stream.type == "audio" and stream.codec_context is not None and output.default_audio_codec != "none":
        return _transcoder(cast(AudioStream, stream), output)
    label = stream.metadata.get("handler_name") or getattr(stream, "name", None) or "unknown format"
    notify(f"{stream.type} track {stream.index} ({label}) cannot be carried over")
    return None


def _fits(stream: Stream, muxer: str) -> bool:
    if stream.type == "data" and (stream.name is None or muxer not in (*QUICKTIME, "mpegts")):
        # Its packets mean nothing without a description that FFmpeg does not keep.
        return False
    if muxer == "mxf":
        # It starts only beside a video track, so it cannot be tried.
        return isinstance(stream, AudioStream) and stream.name in ("pcm_s16le", "pcm_s24le")
    if stream.type == "attachment":
        return muxer == "matroska"
    return starts(
        muxer, lambda trial: copy_labels(stream, trial.add_stream_from_template(stream, opaque=True))
    )


def _copier(stream: Stream, output: OutputContainer) -> Carrier:
    copy = output.add_stream_from_template(stream, opaque=True)
    copy_labels(stream, copy)
    has_edit_lists = output.format.name in QUICKTIME

    def carry(packet: "Packet[Any] | None") -> "list[Packet[Any]]":
        if packet is None:
            return []
        # Sound that an edit list hides is kept only where a new edit list can hide it again.
        if packet.is_discard and stream.type == "audio" and not has_edit_lists:
            return []
        packet.stream = copy
        return [packet]

    return carry


def _transcoder(stream: AudioStream, output: OutputContainer) -> Carrier:
    codec = {"webm": "libopus", "mxf": "pcm_s24le", "mpeg": "mp2"}.get(output.format.name, "aac")
    name = codec.removeprefix("lib")
    notify(f"this container cannot hold {stream.codec_context.name} sound: it becomes {name}")
    layout = stream.layout.name if stream.channels > 2 else ("mono", "stereo")[stream.channels - 1]
    encoded = cast(
        AudioStream, output.add_stream(codec, 48000, layout=layout, bit_rate=96_000 * stream.channels)
    )
    copy_labels(stream, encoded)

    def carry(packet: "Packet[Any] | None") -> "list[Packet[Any]]":
        frames = [*stream.decode(packet), *([None] if packet is None else [])]
        return [coded for frame in frames for coded in encoded.encode(frame)]

    return carry
