"""What a player will make of an output, found by writing a little of it in memory and reading that back."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import av
from av import VideoFrame
from av.container import OutputContainer

from steadywhite.errors import FileError, collect_notices
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.containers import Container
from steadywhite.io.video.muxer_probe import trial_file
from steadywhite.io.video.planes import has_alpha
from steadywhite.io.video.reader import open_trial
from steadywhite.io.video.side_data import kinds_of
from steadywhite.pixels.planes import Coding


@dataclass(frozen=True)
class Playback:
    """`tags` are the names of the file's, in lower case."""

    coding: Coding
    has_alpha: bool
    is_interlaced: bool
    aspect: Fraction
    side_data: set[str]
    tags: set[str]


def played_back(
    container: Container,
    fill: Callable[[OutputContainer], object],
    tags: dict[str, str],
    sized_as: VideoFrame,
) -> Playback | None:
    """None if what `fill` writes is refused, or does not play."""

    def tagged(trial: OutputContainer) -> None:
        trial.metadata.update(tags)
        fill(trial)

    if not (content := trial_file(container, tagged)):
        return None
    try:
        with collect_notices(), open_trial(content, container.demuxer) as video:
            video.decoder.thread_type = "SLICE"
            frame = next(video.frames())
            return Playback(
                coding_of(frame, sized_as),
                has_alpha(frame.format),
                frame.interlaced_frame,
                video.aspect,
                kinds_of(frame),
                {name.lower() for name in video.container.metadata},
            )
    except (av.FFmpegError, FileError):
        return None
