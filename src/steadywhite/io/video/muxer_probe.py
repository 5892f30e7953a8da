"""Find out what a container makes of a stream, which only trying shows."""

import io
from collections.abc import Callable
from contextlib import suppress

import av
from av.container import OutputContainer

from steadywhite.io.video.containers import Container
from steadywhite.io.video.library import ANY_TEXT


def trial_file(container: Container, fill: Callable[[OutputContainer], object]) -> bytes | None:
    """The file that `fill` makes by adding streams and perhaps packets. None if they are refused."""
    content = io.BytesIO()
    trial = av.open(content, "w", container.muxer, container_options=container.options, **ANY_TEXT)
    try:
        fill(trial)
        trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return None
    finally:
        # Some muxers cannot finish a file without frames.
        with suppress(av.FFmpegError):
            trial.close()
    return content.getvalue()


def starts(container: Container, add_stream: Callable[[OutputContainer], object]) -> bool:
    """For a stream beside the video. An MXF file does not start without that, so it cannot be tried."""
    return container.muxer == "mxf" or trial_file(container, add_stream) is not None
