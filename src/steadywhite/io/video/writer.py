"""Write a video again, with changed frames or with its own packets, and with all else as it was."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import VideoFrame, VideoStream
from av.container import OutputContainer

from steadywhite.errors import FileError, notify_loss
from steadywhite.io.video.camera_tags import date_tags
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.containers import Container, codec_of, container_for
from steadywhite.io.video.encoder_choice import Choice, choose_encoder
from steadywhite.io.video.footage import Footage, first_packets
from steadywhite.io.video.library import ANY_TEXT, fraction
from steadywhite.io.video.matroska import Additions
from steadywhite.io.video.passthrough_streams import Carrier, add_companion
from steadywhite.io.video.playback import Playback, played_back
from steadywhite.io.video.quicktime import Grafts
from steadywhite.io.video.reader import Video
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.io.video.side_data import kinds_of, notify_lost, turn_of
from steadywhite.io.video.tags import chapters_within, fresh_tags, needs_free_form
from steadywhite.pixels.planes import UNSPECIFIED


@contextmanager
def output_file(target: Path, container: Container, options: dict[str, str]) -> Iterator[OutputContainer]:
    try:
        options = container.options | options
        with av.open(f"file:{target}", "w", container.muxer, container_options=options, **ANY_TEXT) as output:
            yield output
    except av.FFmpegError as error:
        raise FileError(target, f"cannot be written: {error.strerror}") from error


class Rewriter:
    """Writes `target` from a `video` that is still unread. It refuses at once a file that cannot hold it."""

    def __init__(self, video: Video, footage: Footage, target: Path, settings: EncoderSettings) -> None:
        self._video, self._footage, self._target, self._settings = video, footage, target, settings
        container = container_for(target, video.path, video.container)
        self._grafts = container.is_quicktime and bool(video.movie.header)
        self._skipped = 0 if video.span.is_whole else round((footage.start - video.origin) * footage.rate)
        self._tags = fresh_tags(video.container.metadata, self._skipped, footage.rate)
        if container.muxer != "mpegts":
            self._tags = date_tags(footage.camcorder_message) | self._tags
        if container.muxer == "avi" and "creation_time" in self._tags:
            self._tags.setdefault("date", self._tags.pop("creation_time"))
        self._container = container
        self._holds_crop = container.is_matroska or self._grafts
        shown = footage if self._holds_crop else footage.cropped()
        self._choice: Choice = choose_encoder(shown, target, container, settings, self._tags)

    def copy(self, is_uniform: bool) -> bool:
        """Write the video without encoding it, if the file can hold it just as it is.

        Few containers can tell players of a change midway, so only one that `is_uniform` moves to another.
        """
        video, settings = self._video, self._settings
        if (
            not video.span.is_whole
            or settings.crf is not None
            or settings.codec not in (None, self._footage.codec)
        ):
            return False
        if video.path.suffix.lower() == self._target.suffix.lower():
            shutil.copyfile(video.path, self._target)
            return True
        if not is_uniform or (playback := self._playback_of_copy()) is None:
            return False
        with self._writing(playback, None) as (output, stream, carriers):
            has_begun = False
            for packet in map(self._shifted, video.packets()):
                if packet.stream is not video.stream:
                    output.mux(
                        carriers[packet.stream_index].carry(packet) if packet.stream_index in carriers else []
                    )
                elif packet.size and (has_begun := has_begun or packet.is_keyframe):
                    packet.stream = stream
                    output.mux(packet)
        return True

    @contextmanager
    def encoding(self) -> Iterator[Iterator[VideoFrame]]:
        """Each frame, to be edited in place before the next is asked for. Losses are told beforehand."""
        self._choice.tell_changes()

        def frames() -> Iterator[VideoFrame]:
            for item in self._video.contents():
                if isinstance(item, VideoFrame):
                    yield item
                    output.mux(self._track.encode(self._shifted(item)))
                elif carrier := carriers.get(item.stream_index):
                    output.mux(carrier.carry(self._shifted(item)))
            output.mux(self._track.encode(None))

        with self._writing(self._choice.playback, self._choice) as (output, _, carriers):
            yield frames()

    def _playback_of_copy(self) -> Playback | None:
        """None if a copy would not look the same."""
        video, footage, container = self._video, self._footage, self._container
        packets = first_packets(video)
        is_reordered = video.stream.codec_context.has_b_frames
        has_no_times = container.muxer == "asf" or video.demuxer in ("avi", "asf", "mpeg")
        if (
            container.counts_frames
            or not container.may_hold("video", footage.codec)
            or any(packet.pts is None for packet in packets)
            or (is_reordered and has_no_times)
            or video.hides_frames
            or (any(footage.crop) and not self._holds_crop)
            or (any(turn_of(footage.display_matrix)) and not container.has_rich_header)
        ):
            return None

        def fill(trial: OutputContainer) -> None:
            stream = self._add_copy(trial)
            for packet in packets:
                packet.stream = stream
                trial.mux(packet)

        played = played_back(container, fill, self._tags, footage.first)
        if played is None or (played.coding, played.has_alpha) != (
            coding_of(footage.first),
            footage.has_alpha,
        ):
            return None
        return played if container.is_matroska or played.aspect == footage.aspect else None

    def _add_copy(self, output: OutputContainer) -> VideoStream:
        stream, codec = self._video.stream, self._footage.codec
        copy = output.add_stream_from_template(stream, opaque=True)
        copy.metadata.update(
            {name: value for name, value in stream.metadata.items() if name.lower() == "alpha_mode"}
        )
        copy.codec_context.sample_aspect_ratio, copy.codec_context.framerate = (
            self._footage.aspect,
            self._footage.rate,
        )
        if codec == "prores":
            # It names the profile.
            copy.codec_context.codec_tag = stream.codec_context.codec_tag
        elif codec == "hevc" and self._container.is_quicktime:
            copy.codec_context.codec_tag = "hvc1"
        return copy

    @contextmanager
    def _writing(
        self, playback: Playback, choice: Choice | None
    ) -> Iterator[tuple[OutputContainer, VideoStream, dict[int, Carrier]]]:
        video, container, carriers = self._video, self._container, {}
        with output_file(self._target, container, self._muxer_options()) as output:
            for stream in video.container.streams:
                if stream is not video.stream:
                    if carrier := add_companion(stream, video, output, container):
                        carriers[stream.index] = carrier
                elif choice is None:
                    main = self._add_copy(output)
                else:
                    self._track = choice.encoder.add_to(output)
                    main = self._track.stream
            amendment = self._amendment(main, carriers, choice is None or choice.encoder.keeps_dolby_vision)
            self._label(output, main, amendment.padding)
            self._tell_losses(playback, amendment.side_data, is_copy=choice is None)
            yield output, main, carriers
            for carrier in carriers.values():
                output.mux(carrier.carry(None))
        amendment.write_into(self._target)

    def _muxer_options(self) -> dict[str, str]:
        video, container = self._video, self._container
        if container.is_quicktime:
            # A 3GP track has no name to pad, so its header can grow only at the end of the file.
            flags = "" if self._grafts and container.muxer == "3gp" else "+faststart"
            first = self._footage.first
            # Unasked, the muxer writes colour tags only if none of the three is missing.
            flags += "+write_colr" * ({first.colorspace, first.color_primaries} != {UNSPECIFIED})
            flags += "+use_metadata_tags" if not self._grafts and needs_free_form(self._tags) else ""
            return {
                # In the default milliseconds, an edit list would round the time of the first frame.
                "movie_timescale": str(video.time_base.denominator),
                "use_stream_ids_as_track_ids": str(int(self._grafts)),
            } | ({"movflags": flags} if flags else {})
        return {"mpegts_copyts": "1"} if self._keeps_clock else {}

    @property
    def _keeps_clock(self) -> bool:
        return self._container.muxer == self._video.demuxer == "mpegts" and self._video.span.is_whole

    @property
    def _start(self) -> Fraction:
        """The source's time at which the output starts. A broadcast's clock would leave a long blank."""
        if not self._video.span.is_whole:
            return self._footage.start
        return self._video.origin if self._video.is_broadcast and not self._keeps_clock else Fraction(0)

    def _shifted(self, item: Any) -> Any:
        """A frame or a packet, in the output's time."""
        if (start := self._start) and item.time_base:
            shift = round(start / fraction(item.time_base))
            item.pts, item.dts = (None if time is None else time - shift for time in (item.pts, item.dts))
        return item

    def _amendment(self, main: VideoStream, carriers: dict[int, Carrier], dolby: bool) -> Grafts | Additions:
        """What is put into the header when the muxer has finished."""
        video, footage = self._video, self._footage
        if self._container.is_matroska:
            return video.header.additions(None if footage.aspect == 1 else footage.display_aspect)
        if not self._grafts:
            return Additions({})
        main.id, described = video.stream.id, []
        for index, carrier in carriers.items():
            stream = video.container.streams[index]
            carrier.stream.id = stream.id
            # The muxer describes uncompressed sound in MP4 in a new way, which many players do not know.
            is_pcm = self._container.muxer == "mp4" and codec_of(carrier.stream).startswith("pcm")
            described += [stream.id] * (stream.type == "data" or is_pcm)
        return Grafts(video.movie, video.stream.id, dolby, described)

    def _label(self, output: OutputContainer, main: VideoStream, padding: str) -> None:
        video = self._video
        labels = fresh_tags(video.stream.metadata, self._skipped, self._footage.rate)
        # The muxer sets this one by the layout.
        main.metadata.update({name: value for name, value in labels.items() if name.lower() != "alpha_mode"})
        main.disposition = video.stream.disposition
        if padding:
            main.metadata["title"] = main.metadata.get("title", "") + padding
        output.metadata.update(self._tags)
        output.set_chapters(chapters_within(video.container.chapters(), self._start, video.span.duration))

    def _tell_losses(self, playback: Playback, amended: set[str], is_copy: bool) -> None:
        video, container = self._video, self._container
        notify_lost(kinds_of(self._footage.first) - playback.side_data - amended)
        if video.has_second_view and not is_copy:
            notify_loss("the second view of this spatial video cannot be carried over")
        if video.movie.is_signed:
            notify_loss("its Content Credentials are left out, as they hold only for the original")
        if not self._grafts and video.movie.has_camera_data(video.stream.id):
            notify_loss(
                "its camera's or editor's own metadata cannot be carried over; .mp4 and .mov can hold it"
            )
        if not container.has_rich_header:
            if video.container.chapters():
                notify_loss("this container cannot hold chapters; .mp4, .mov and .mkv can")
            if lost := [name for name in self._tags if name.lower() not in playback.tags]:
                notify_loss(
                    f"this container cannot hold some tags ({', '.join(lost)}); .mp4, .mov and .mkv can"
                )
