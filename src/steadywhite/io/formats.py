"""The kinds of file, by suffix, and finding them in folders."""

import re
from pathlib import Path

from steadywhite.errors import FileError

HEIF_SUFFIXES = frozenset((".heic", ".heif", ".hif"))
# Each format is named as its module in `photo`.
WRITABLE_FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "jpeg"),
    ".png": "png",
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    ".webp": "webp",
    ".exr": "exr",
    ".avif": "avif",
    ".jxl": "jxl",
    ".bmp": "bmp",
    **dict.fromkeys(sorted(HEIF_SUFFIXES), "heif"),
}
RAW_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in re.findall(
        r"\w+",
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw",
    )
)
PHOTO_SUFFIXES = frozenset(WRITABLE_FORMATS) | RAW_SUFFIXES
# Above the largest sensors (150 MP), their multi-shot modes (400 MP) and phone panoramas.
MAX_PIXELS = 500_000_000


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES


def check_size(path: Path, width: int, height: int, channels: int = 3) -> None:
    """Called with the numbers in a header, before any memory is taken."""
    if width * height * max(1, channels / 4) > MAX_PIXELS:
        raise FileError(path, f"{width} x {height} is beyond the limit of {MAX_PIXELS // 10**6} megapixels")


def natural_order(name: str) -> str:
    """A sort key that puts frame2 before frame10. It ends with a NUL and the name itself."""
    counted = re.sub(r"0*([0-9]+)", lambda number: f"0{chr(len(number[1]))}{number[1]}", name.casefold())
    return f"{counted}\0{name}"
