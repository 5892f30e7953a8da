"""What is past a stated limit is refused under a memory cap that could not hold it."""

import struct
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from photo_files import warm_photo

resource = pytest.importorskip("resource")


def huge_jpeg(path):
    content = bytearray(cv2.imencode(".jpg", warm_photo())[1])
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, 65_000, 65_000)
    path.write_bytes(content)


def huge_video(path):
    path.write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420jpeg\nFRAME\n" + bytes(4096))


def huge_table(path):
    with path.open("w") as file:
        file.write("r,g,b\n")
        file.truncate(2**31)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (huge_jpeg, ["estimate", "a.jpg"]),
        (huge_video, ["estimate", "a.y4m"]),
        (huge_table, ["score", "a.csv"]),
    ],
)
def test_refused_by_name(tmp_path, make, words):
    make(Path(tmp_path, words[1]))
    result = subprocess.run(
        [sys.executable, "-m", "steadywhite", *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith(f"error: {words[1]}: ")
    assert "limit" in line
