"""Sidecars: what they keep, and what the editors make of them."""

import base64
import os
import re
import shutil
import stat
import struct
import subprocess
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from dng_files import BYTE, DAYLIGHT, RATIONAL, TUNGSTEN, TWO_MATRICES, steps, write_dng
from PIL import Image
from PIL.ExifTags import Base

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")
NAMES = {"darktable": "a.dng.xmp", "rawtherapee": "a.dng.pp3", "lightroom": "a.xmp"}
CARD = (54, 30, 12, 30)


@pytest.fixture
def dng(tmp_path):
    """Lit by tungsten, and balanced for daylight."""
    return write_dng(tmp_path / "a.dng", steps(TUNGSTEN), tags=TWO_MATRICES, smallest=200_000)


def write(dng, editor, old=None, **options):
    path = dng.with_name(NAMES[editor])
    if old is not None:
        path.write_bytes(old.encode())
    assert sw.correct_file(dng, sidecar=editor, **({"illuminant": TUNGSTEN} | options)).target == path
    return path.read_bytes().decode() if path.exists() else None


@pytest.mark.parametrize("editor", NAMES)
def test_reruns_conflicts_and_dry_runs(dng, editor):
    raw, path = dng.read_bytes(), dng.with_name(NAMES[editor])
    dng.chmod(0o600)
    assert write(dng, editor, dry_run=True) is None
    first = write(dng, editor)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    os.utime(path, (1e9, 1e9))
    assert (write(dng, editor), path.stat().st_mtime) == (first, 1e9)
    other = {"illuminant": (0.6, 1, 0.5)}
    with pytest.raises(sw.FileError, match="--overwrite"):
        write(dng, editor, **other)
    assert write(dng, editor, overwrite=True, dry_run=True, **other) == first
    path.chmod(0o664)
    assert write(dng, editor, overwrite=True, **other) != first
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_mtime > 1e9) == (0o664, True)
    assert write(dng, editor, overwrite=True) == first
    assert (dng.read_bytes(), len(list(dng.parent.iterdir()))) == (raw, 2)


@pytest.mark.parametrize("editor", NAMES)
@pytest.mark.parametrize(
    "old", ["<x:xmpmeta><rdf:RDF>", "\0\0\0\0", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>\0']
)
def test_a_damaged_sidecar_is_left_alone(dng, editor, old):
    with pytest.raises(sw.FileError, match="left as it is"):
        write(dng, editor, old, overwrite=True)
    assert dng.with_name(NAMES[editor]).read_text() == old


def xmp(attributes, children=""):
    return (
        '\ufeff<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '\n <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'\n  <!-- é -->\n  <rdf:Description rdf:about="" {attributes}'
        + (f">\n{children}\n  </rdf:Description>" if children else "/>")
        + "\n </rdf:RDF>\n</x:xmpmeta>\n"
    )


CRS = 'xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:Version="15.0" crs:HasSettings="True"'
SNAPSHOT = (
    '<crs:Look><rdf:Description crs:WhiteBalance="Shade" crs:Temperature="7500" crs:Name="a>b"/></crs:Look>'
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "form",
    [
        xmp(f'{CRS}\n crs:WhiteBalance=\'%s\' crs:Temperature = "%s" crs:Tint="%s"', SNAPSHOT),
        xmp(
            CRS, SNAPSHOT + "".join(f"<crs:{n}>%s</crs:{n}>" for n in ("WhiteBalance", "Temperature", "Tint"))
        ),
    ],
)
def test_lightroom_keeps_every_other_byte(dng, form, newline):
    form = form.replace("\n", newline)
    assert write(dng, "lightroom", form % ("As Shot", 6500, "+10")) == form % ("Custom", 2856, 0)
    with pytest.raises(sw.FileError, match="--overwrite"):
        write(dng, "lightroom", form % ("Cloudy", 6500, "+10"))


@pytest.mark.parametrize("editor", ["lightroom", "darktable"])
def test_a_sidecar_of_another_program_only_grows(dng, editor):
    old = xmp('xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="3"')
    new = write(dng, editor, old)
    start, end = old.split("/>")
    assert (new.startswith(start), new.endswith(end)) == (True, True)
    assert len(ElementTree.fromstring(new)[0][0].attrib) > 3
    assert write(dng, editor) == new


def test_lightroom_starts_from_the_settings_inside_a_dng(tmp_path):
    inside = xmp(f'{CRS} crs:Exposure2012="+1.25" crs:WhiteBalance="Custom"').encode()
    dng = write_dng(tmp_path / "a.dng", steps(), tags={Base.XMLPacket: (BYTE, inside)})
    with pytest.raises(sw.FileError, match="--overwrite"):
        write(dng, "lightroom")
    with pytest.warns(sw.Notice, match="from inside"):
        assert 'crs:Exposure2012="+1.25"' in write(dng, "lightroom", overwrite=True)


def test_lightrooms_shared_name_goes_to_the_cameras_file(dng):
    shutil.copy(dng, dng.with_suffix(".CR2"))
    results = {
        r.source.suffix: r for r in sw.correct_files(dng.parent, sidecar="lightroom", kelvin=3000, workers=0)
    }
    assert "would share a.xmp with a.CR2" in str(results[".dng"].error)
    assert 'SidecarForExtension="CR2"' in results[".CR2"].target.read_text()


def test_lightrooms_numbers_are_those_that_it_stored_in_a_real_file(data, tmp_path):
    dng = shutil.copyfile(data / "files/raw/canon_eos_6d.dng", tmp_path / "a.dng")
    new = write(dng, "lightroom", illuminant=None, method="as-shot")
    kelvin, tint = (int(re.search(f'crs:{name}="(.*?)"', new)[1]) for name in ("Temperature", "Tint"))
    # Lightroom rounds to 50 K.
    assert (abs(kelvin - 6200) <= 25, tint) == (True, -1)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rawtherapee_keeps_every_other_byte(dng, newline):
    form = (
        "[Version]\nVersion=351\n\n"
        "[White Balance]\nEnabled=true\nSetting=%s\nTemperature=%s\nGreen=%s\nEqual=1\n"
        "StandardObserver=%s_DEGREES\n\n[Color appearance]\nEnabled=false\nTemperature=5000\n# é\n"
    ).replace("\n", newline)
    new = write(dng, "rawtherapee", form % ("Camera", 6504, 1, "TWO"))
    assert new == form % ("Custom", 2852, "0.975", "TEN")
    saved_again = new.replace("0.975", "0.97499999999999998")
    assert write(dng, "rawtherapee", saved_again) == saved_again
    with pytest.raises(sw.FileError, match="--overwrite"):
        write(dng, "rawtherapee", form % ("Daylight", 5300, 1, "TWO"))


def history(end, *entries, more="", masks=""):
    items = "".join(
        f'\n<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1" '
        f'darktable:modversion="3" darktable:params="{parameters}" darktable:multi_priority="0"/>'
        for number, (name, parameters) in enumerate(entries)
    )
    return xmp(
        'xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5" '
        f'darktable:auto_presets_applied="1" darktable:history_end="{end}" {more}',
        f"{masks}<darktable:history><rdf:Seq>{items}\n</rdf:Seq></darktable:history>",
    )


def gains(light):
    return struct.pack("<4f", *(1 / np.array(light)), 1).hex()


def calibration(kind, x=0.3457, y=0.3585):
    return struct.pack("<24f10i4f2i", 0.9, 0.1, *[0] * 28, kind, 2, 4, 1, x, y, 5003, 1, 1, 2)


def packed(parameters):
    return "gz04" + base64.b64encode(zlib.compress(parameters)).decode()


def test_darktable_keeps_every_other_edit(dng):
    def edits(light, adapting):
        return history(3, ("temperature", gains(light)), ("channelmixerrgb", adapting), ("exposure", "00ff"))

    assert write(dng, "darktable", edits(DAYLIGHT, packed(calibration(7)))) == edits(
        TUNGSTEN, calibration(0).hex()
    )
    for manual in (
        edits((0.6, 1, 0.5), packed(calibration(0))),
        edits(DAYLIGHT, packed(calibration(7, 0.4))),
    ):
        with pytest.raises(sw.FileError, match="--overwrite"):
            write(dng, "darktable", manual)


def test_darktable_keeps_undone_steps_and_their_masks(dng):
    masks = '<darktable:masks_history><rdf:Seq><rdf:li darktable:mask_num="1"/></rdf:Seq>'
    masks += "</darktable:masks_history>"
    new = write(
        dng, "darktable", history(1, ("exposure", "00"), ("temperature", gains((1, 1, 1))), masks=masks)
    )
    assert re.findall(r'num="(\d)"\s+darktable:operation="(\w+)"', new) == [
        ("0", "exposure"),
        ("1", "temperature"),
        ("2", "temperature"),
    ]
    assert all(part in new for part in ('history_end="2"', 'mask_num="2"', gains(TUNGSTEN)))


def rendered(editor, dng, *more):
    if not shutil.which(program := f"{editor}-cli"):
        pytest.skip(f"{program} is not installed")
    folder = dng.parent
    (out := folder / "out.jpg").unlink(missing_ok=True)
    own = {
        name: str(folder / name)
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "RT_SETTINGS", "RT_CACHE")
    }
    modern = ("--core", "--disable-opencl", "--conf", "plugins/darkroom/chromatic-adaptation=modern")
    arguments = [dng, out, *modern, *more] if editor == "darktable" else ["-o", out, "-j100", "-s", "-c", dng]
    subprocess.run([program, *arguments], env=os.environ | own, check=True, capture_output=True)
    with Image.open(out) as image:
        return SRGB.curve.decode(np.asarray(image) / 255)


def degrees_from_grey(pixels, card):
    x, y, width, height = card
    return recovery_error(pixels[y : y + height, x : x + width].mean(axis=(0, 1)), (1, 1, 1))


@pytest.mark.parametrize("editor", ["darktable", "rawtherapee"])
def test_the_editor_renders_the_card_grey(dng, editor):
    tags = TWO_MATRICES | {Base.AnalogBalance: (RATIONAL, (1.2, 1, 1.3))}
    write_dng(dng, steps(TUNGSTEN), mosaic=False, white=(4095, 3500, 3800), tags=tags, smallest=200_000)
    write(dng, editor, illuminant=None, gray_card=CARD)
    assert degrees_from_grey(rendered(editor, dng), CARD) < 1


def test_darktables_own_sidecar_takes_the_balance(dng):
    saving = ("--library", dng.with_name("library.db"), "--conf", "write_sidecar_files=on import")
    assert degrees_from_grey(rendered("darktable", dng, *saving), CARD) > 10
    own = dng.with_name("a.dng.xmp").read_text()
    # As after any edit, it no longer says that it holds only the defaults.
    new = write(dng, "darktable", re.sub(r'(current_hash=")\w+', r"\g<1>00", own))
    assert len(set(new.splitlines()) - set(own.splitlines())) == 3
    assert degrees_from_grey(rendered("darktable", dng), CARD) < 1


@pytest.mark.parametrize("editor", ["darktable", "rawtherapee"])
def test_the_editor_renders_a_real_chart_grey(data, tmp_path, editor):
    dng, card = shutil.copyfile(data / "files/raw/colorchart.dng", tmp_path / "a.dng"), (685, 905, 50, 45)
    write(dng, editor, illuminant=None, gray_card=card)
    assert degrees_from_grey(rendered(editor, dng), card) < 1
