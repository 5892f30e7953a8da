"""The tags and chapters of a file, as they hold for the output."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING

from steadywhite.io.video.library import fraction

if TYPE_CHECKING:
    from av.container.core import Chapter

# These describe the old file's bytes or the program that wrote it, and the muxer writes its own.
_STALE = re.compile(
    r"major_brand|minor_version|compatible_brands|encoder|duration|software|vendor_id"
    r"|(bps|number_of_(frames|bytes)|_statistics_\w+)(-\w+)?"
    r"|operational_pattern_ul|\w*uid|\w*umid|company_name|product_\w+|application_platform|toolkit_version_num"
    r"|modification_date|wmfsdk\w+|isvbr|deviceconformancetemplate|aspectratio[xy]",
    re.IGNORECASE,
)
_QUICKTIME_TAGS = {
    *("title", "artist", "album", "album_artist", "composer", "date", "comment", "genre", "copyright"),
    *("description", "keywords", "location", "location-eng", "creation_time", "timecode"),
}


def fresh_tags(tags: dict[str, str], skipped: int = 0, rate: Fraction = Fraction(25)) -> dict[str, str]:
    """`skipped` frames at this rate are cut from the beginning, which moves a timecode on."""
    return {
        name: _later_timecode(value, skipped, rate) if skipped and name.lower() == "timecode" else value
        for name, value in tags.items()
        if value and not _STALE.fullmatch(name)
    }


def needs_free_form(tags: dict[str, str]) -> bool:
    """Whether some tags, such as a phone's make and position, have no box of their own in MP4 and MOV."""
    return any(name.lower() not in _QUICKTIME_TAGS for name in tags)


def chapters_within(chapters: "list[Chapter]", start: Fraction, duration: float | None) -> "list[Chapter]":
    """Those that reach into a span, cut to it and counted from its start."""
    kept: list[Chapter] = []
    for chapter in chapters:
        tick = fraction(chapter["time_base"]) or Fraction(1)
        begin, end = (time - round(start / tick) for time in (chapter["start"], chapter["end"]))
        end = end if duration is None else min(end, round(duration / tick))
        if end > max(begin, 0) or end == begin >= 0:
            kept.append({**chapter, "start": max(begin, 0), "end": end})
    return kept


def _later_timecode(timecode: str, frames: int, rate: Fraction) -> str:
    """After a semicolon, the first numbers of nine minutes in ten are left out."""
    if not (parts := re.fullmatch(r"(\d+):(\d+):(\d+)([:;.])(\d+)", timecode)):
        return timecode
    hours, minutes, seconds, frame = map(int, parts.group(1, 2, 3, 5))
    each_second = max(1, round(rate))
    dropped, minutes = 0 if parts[4] == ":" else each_second // 15, 60 * hours + minutes
    count = (60 * minutes + seconds) * each_second + frame - dropped * (minutes - minutes // 10) + frames
    tens, rest = divmod(count, 600 * each_second - 9 * dropped)
    count += dropped * (9 * tens + max(0, rest - dropped) // (60 * each_second - dropped))
    seconds, frame = divmod(count, each_second)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{parts[4]}{frame:02}"
