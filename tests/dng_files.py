"""Small DNG files, made from arrays."""

import io
import struct
from fractions import Fraction

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

import steadywhite as sw
from steadywhite.io.photo.read import read_photo

# The Canon EOS 6D, from XYZ to its sensor.
TUNGSTEN_MATRIX = np.array([[0.7546, -0.1435, -0.0929], [-0.3846, 1.1488, 0.2692], [-0.0332, 0.1209, 0.637]])
DAYLIGHT_MATRIX = np.array([[0.7034, -0.0804, -0.1014], [-0.442, 1.2564, 0.2058], [-0.0851, 0.1994, 0.5758]])
# What that sensor reads for grey under D65 and under illuminant A.
DAYLIGHT, TUNGSTEN = (0.450498, 1, 0.703109), (0.793496, 1, 0.378401)
LEVELS = (0.03, 0.1, 0.2, 0.4, 0.6, 1.6)
# LEVELS in sRGB.
GREYS = (48, 89, 124, 170, 203, 255)
BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 7, 10
CFA_PATTERN = 33422
TWO_MATRICES = {
    Base.ColorMatrix1: (SIGNED_RATIONAL, TUNGSTEN_MATRIX),
    Base.ColorMatrix2: (SIGNED_RATIONAL, DAYLIGHT_MATRIX),
    Base.CalibrationIlluminant1: (SHORT, 17),
    Base.CalibrationIlluminant2: (SHORT, 21),
}


def steps(light=DAYLIGHT, levels=LEVELS, height=96, width=144):
    """Upright grey bars under a light, as H x W x colours sensor values."""
    row = np.repeat(levels, width // len(levels))
    return np.broadcast_to(row[:, None] * np.asarray(light), (height, len(row), len(light))).copy()


def bars(pixels, count=6):
    """The colour in the middle of each bar."""
    return pixels[len(pixels) // 2, ((np.arange(count) + 0.5) * pixels.shape[1] / count).astype(int)]


def developed(dng, suffix=".tif", **options):
    """Its picture as RGB from 0 to 255, written beside it. By default with the camera's balance."""
    if not options.keys() & {"method", "kelvin", "illuminant", "gray_card"}:
        options["method"] = "as-shot"
    picture = read_photo(
        sw.correct_file(dng, dng.with_suffix(suffix), overwrite=True, **options).target
    ).picture
    return picture.pixels * (255 / picture.levels[1])


def opcodes(*entries, flags=0):
    """An opcode list of (number, parameters)."""
    packed = (struct.pack(">4I", number, 0x01030000, flags, len(data)) + data for number, data in entries)
    return UNDEFINED, struct.pack(">I", len(entries)) + b"".join(packed)


def write_dng(
    path,
    scene,
    *,
    neutral=DAYLIGHT,
    black=0,
    white=4095,
    mosaic=True,
    model="Test",
    taken=None,
    preview=None,
    tags=None,
    smallest=0,
):
    """`scene` is H x W x colours from 0 to 1, or H x W stored values. `preview` is 8-bit sRGB.

    `tags` maps more tags to (type, values), or to None to leave one out.
    """
    codes = scene if scene.ndim == 2 else black + np.clip(scene, 0, 1) * np.subtract(white, black)
    (height, width), colors = scene.shape[:2], 3 if scene.ndim == 2 else scene.shape[2]
    pattern = np.array([[0, 1], [1, 2]] if colors == 3 else [[0, 1], [2, 3]])
    if mosaic and scene.ndim == 3:
        ys, xs = np.indices((height, width))
        codes = codes[ys, xs, pattern[ys % 2, xs % 2]]
    samples = 1 if mosaic else colors
    sensor = _image(height, width, samples, 16, np.rint(codes).astype("<u2").tobytes()) | {
        Base.PhotometricInterpretation: (SHORT, 32803 if mosaic else 34892),
        Base.BlackLevel: (LONG, np.broadcast_to(black, samples)),
        Base.WhiteLevel: (LONG, np.broadcast_to(white, samples)),
    }
    if mosaic:
        sensor |= {Base.CFARepeatPatternDim: (SHORT, (2, 2)), CFA_PATTERN: (BYTE, pattern)}
    first = {
        Base.Make: (ASCII, "Synth"),
        Base.Model: (ASCII, model),
        Base.Orientation: (SHORT, 1),
        Base.DNGVersion: (BYTE, (1, 4, 0, 0)),
        Base.DNGBackwardVersion: (BYTE, (1, 3, 0, 0)),
        Base.UniqueCameraModel: (ASCII, f"Synth {model}"),
        Base.ColorMatrix1: (SIGNED_RATIONAL, DAYLIGHT_MATRIX),
        Base.CalibrationIlluminant1: (SHORT, 21),
        Base.AsShotNeutral: None if neutral is None else (RATIONAL, neutral),
        Base.ExifOffset: taken and (LONG, {Base.DateTimeOriginal: (ASCII, taken)}),
    } | (tags or {})
    if preview is None:
        first = sensor | first
    else:
        Image.fromarray(preview).save(jpeg := io.BytesIO(), "JPEG", quality=95)
        first |= _image(*preview.shape, 8, jpeg.getvalue()) | {
            Base.NewSubfileType: (LONG, 1),
            Base.Compression: (SHORT, 7),
            Base.PhotometricInterpretation: (SHORT, 6),
            Base.SubIFDs: (LONG, sensor),
        }
    content = bytearray(b"II*\0\0\0\0\0")
    struct.pack_into("<I", content, 4, _directory(content, first))
    # RawTherapee opens no file that is much smaller.
    path.write_bytes(content.ljust(smallest, b"\0"))
    return path


def _image(height, width, samples, bits, data):
    return {
        Base.NewSubfileType: (LONG, 0),
        Base.ImageWidth: (LONG, width),
        Base.ImageLength: (LONG, height),
        Base.BitsPerSample: (SHORT, [bits] * samples),
        Base.Compression: (SHORT, 1),
        Base.StripOffsets: (LONG, data),
        Base.SamplesPerPixel: (SHORT, samples),
        Base.RowsPerStrip: (LONG, height),
        Base.StripByteCounts: (LONG, len(data)),
        Base.PlanarConfiguration: (SHORT, 1),
    }


def _directory(content, tags):
    """Append a directory, and give its offset. A LONG that holds bytes or a dict points to them."""

    def appended(data):
        content.extend(data + bytes(len(data) % 2))
        return len(content) - len(data) - len(data) % 2

    entries = []
    for tag, (kind, values) in sorted((tag, value) for tag, value in tags.items() if value):
        if kind == LONG and isinstance(values, dict | bytes):
            values = appended(values) if isinstance(values, bytes) else _directory(content, values)
        if isinstance(values, str | bytes):
            data = values if isinstance(values, bytes) else values.encode() + b"\0"
            count = len(data)
        elif kind in (RATIONAL, SIGNED_RATIONAL):
            ratios = [Fraction(float(value)).limit_denominator(100_000) for value in np.ravel(values)]
            data, count = np.array([r.as_integer_ratio() for r in ratios], "<i4").tobytes(), len(ratios)
        else:
            data = np.ravel(values).astype({BYTE: "u1", SHORT: "<u2", LONG: "<u4"}[kind]).tobytes()
            count = np.size(values)
        field = data if len(data) <= 4 else struct.pack("<I", appended(data))
        entries.append(struct.pack("<HHI4s", tag, kind, count, field))
    return appended(struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4))
