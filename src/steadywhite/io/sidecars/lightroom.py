"""Lightroom and Camera Raw keep a temperature and a tint in NAME.xmp."""

from pathlib import Path

import numpy as np

from steadywhite.color.temperature import MAX_TINT, nearest_temperature
from steadywhite.errors import FileError, notify
from steadywhite.io.formats import RAW_SUFFIXES
from steadywhite.io.sidecars.balance import Balance, Edited, beside, tell_out_of_range
from steadywhite.io.sidecars.xmp import EMPTY, Namespace, Xmp

_SETTINGS = Namespace("crs", "http://ns.adobe.com/camera-raw-settings/1.0/")
_PHOTOSHOP = Namespace("photoshop", "http://ns.adobe.com/photoshop/1.0/")
_KELVINS = (2000, 50_000)
# Without a process version, settings count as made for an engine of long ago.
_FIRST_SETTINGS = {"Version": "11.0", "ProcessVersion": "11.0"}


def path_for(source: Path) -> Path:
    """Files that differ only in suffix share it. It is for the one it names, or else not for the DNG."""
    path = beside(source.with_suffix(""), ".xmp")
    twins = (source.with_suffix(case(suffix)) for suffix in sorted(RAW_SUFFIXES) for case in (str, str.upper))
    others = [twin for twin in twins if twin.suffix.lower() != source.suffix.lower() and twin.is_file()]
    if others and path.is_file() and (content := path.read_bytes()).strip():
        named = f".{Xmp(content).get(_PHOTOSHOP, 'SidecarForExtension')}".lower()
        if named == source.suffix.lower():
            return path
        rivals = [other for other in others if other.suffix.lower() == named]
    else:
        rivals = []
    for rival in rivals or [other for other in others if other.suffix.lower() != ".dng"]:
        raise FileError(source, f"would share {path.name} with {rival.name}; rename or move one of them")
    return path


def with_balance(old: bytes | None, balance: Balance) -> Edited:
    balance.require_matrix("Lightroom")
    photo, light = balance
    wanted = nearest_temperature(light.space.light_to_xyz(light.rgb))
    kelvin = round(float(np.clip(wanted[0], *_KELVINS)))
    tint = round(float(np.clip(np.nan_to_num(wanted[1]), -MAX_TINT, MAX_TINT)))
    if not np.allclose((kelvin, tint), wanted, rtol=0, atol=1):
        tell_out_of_range("Lightroom")
    if photo.dng is not None:
        notify(
            "Lightroom reads a DNG's settings from inside it: load the sidecar as a preset, or in Camera Raw"
        )
    # A sidecar stands in for the XMP inside the file, so a new one starts from that.
    xmp = Xmp(old or photo.own_xmp or EMPTY)
    values = {"WhiteBalance": "Custom", "Temperature": str(kelvin), "Tint": f"{tint:+}" if tint else "0"}
    if old and all(xmp.get(_SETTINGS, name) == value for name, value in values.items()):
        return Edited(old)
    if all(xmp.get(_SETTINGS, name) is None for name in _FIRST_SETTINGS):
        values = _FIRST_SETTINGS | values
    for name, value in (values | {"HasSettings": "True"}).items():
        xmp.set(_SETTINGS, name, value)
    if old is None:
        xmp.set(_PHOTOSHOP, "SidecarForExtension", photo.path.suffix[1:].upper())
    return Edited(xmp.edited(), xmp.get(_SETTINGS, "WhiteBalance") not in (None, "As Shot", "Auto"))
