"""Find out whether a container takes a stream, which only trying shows."""

import io
from collections.abc import Callable
from contextlib import suppress

import av
from av.container import OutputContainer


def starts(muxer: str, add_stream: Callable[[OutputContainer], object]) -> bool:
    trial = av.open(io.BytesIO(), "w", format=muxer)
    try:
        add_stream(trial)
        trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    finally:
        # Some muxers cannot finish a file without frames.
        with suppress(av.FFmpegError):
            trial.close()
    return True
