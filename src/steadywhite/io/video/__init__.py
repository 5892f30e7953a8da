"""Video files, through PyAV. This file imports nothing heavy."""

from pathlib import Path

# Each suffix, and the name of the muxer that writes it.
CONTAINERS = {
    ".3gp": "3gp",
    ".avi": "avi",
    ".flv": "flv",
    ".m2ts": "mpegts",
    ".m4v": "mp4",
    ".mkv": "matroska",
    ".mov": "mov",
    ".mp4": "mp4",
    ".mpeg": "mpeg",
    ".mpg": "mpeg",
    ".mts": "mpegts",
    ".mxf": "mxf",
    ".ts": "mpegts",
    ".webm": "webm",
    ".wmv": "asf",
    ".y4m": "yuv4mpegpipe",
}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS
