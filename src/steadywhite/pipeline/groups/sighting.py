"""What one photo tells of its light, and of the photos that it may share it with."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from PIL.ExifTags import IFD, Base

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.io.metadata.exif import Tags, read_tags
from steadywhite.io.photo.read import Photo
from steadywhite.io.photo.still import Still
from steadywhite.pipeline.decide import decide
from steadywhite.pipeline.groups.overlap import Landmarks, landmarks_of
from steadywhite.pipeline.groups.plane import points_of
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.sources import masked, open_photo
from steadywhite.pipeline.task import Task
from steadywhite.pipeline.worker import failing_alone

_AUTOMATIC_BALANCE = 0


@dataclass(frozen=True)
class Sighting:
    """All that grouping needs of a photo, small enough to hold for thousands.

    Attributes:
        estimate: The method's, before any caution. It has no confidence where the photo shows no light.
        camera: Equal for photos whose colours can be compared: of one camera, and of one preset if rendered.
        time: Of capture, in seconds. Without one, only photos of one `folder` belong together.
        as_shot: The balance that a RAW file records, as a point.
        own_balance: Whether the camera chose a balance for this photo alone, and rendered it with that;
            None if it does not say.
    """

    estimate: Illuminant
    camera: Hashable = None
    time: float | None = None
    folder: Path = Path()
    as_shot: Floats | None = None
    own_balance: bool | None = False
    landmarks: Landmarks | None = None


def sighted(task: Task, settings: Settings, progress: Progress) -> Sighting | None:
    """Runs in a worker. None for a greyscale photo."""
    with failing_alone(task.source, settings):
        photo = open_photo(task.source, settings)
        if photo.is_gray:
            return None
        picture, tags = masked(photo.picture, settings), _tags(photo)
        estimate = decide(picture, settings).estimate
    assert estimate is not None
    tags, is_rendered = tags | tags.get(IFD.Exif, {}), picture.space.domain == "rendered"
    mode = tags.get(Base.WhiteBalance)
    own_balance = is_rendered and (None if mode is None else mode == _AUTOMATIC_BALANCE)
    preset = None if own_balance else tags.get(Base.LightSource) or None
    names = (tags.get(Base.Make), tags.get(Base.Model), tags.get(Base.BodySerialNumber))
    return Sighting(
        replace(estimate, evidence=None),
        (is_rendered, *map(str, names), (own_balance, str(preset)) if is_rendered else picture.space.matrix),
        _seconds(tags.get(Base.DateTimeOriginal) or tags.get(Base.DateTime)),
        task.source.parent,
        None if picture.as_shot is None else points_of(picture.as_shot),
        own_balance,
        landmarks_of(photo.picture) if estimate.confidence else None,
    )


def _tags(photo: Photo) -> Tags:
    return read_tags(photo.raster.exif) if isinstance(photo, Still) else getattr(photo, "tags", {})


def _seconds(stamp: object) -> float | None:
    """A camera whose clock was never set writes zeros or blanks."""
    with suppress(ValueError, OverflowError):
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", str(stamp))[:6])
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    return None
