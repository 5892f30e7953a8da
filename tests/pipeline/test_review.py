import base64
import csv
import os
from pathlib import Path

import numpy as np
import pytest
from browser import Browser
from dng_files import write_dng
from PIL import Image
from scenes import WARM, patchwork, portrait
from shoots import GRAY_WORLD, estimated, photograph, pixels, run, save_table

import steadywhite as sw
from steadywhite.color.spaces import SRGB, color_space
from steadywhite.io.photo.read import read_photo
from steadywhite.pipeline.decide import Decision
from steadywhite.pipeline.review import review_card, with_review

PAGE = Path("review.html")
MARKUP = "=1,\"<img src=x onerror=alert(1)><!--<script>'.png" if os.name == "posix" else "=1,'.png"
SETTLED = """(async () => {
  const frame = () => new Promise(requestAnimationFrame), after = document.getElementById("after");
  const chosen = document.querySelector("[aria-selected=true]").photo;
  while (after.shows !== chosen.edit) await frame();
})()"""
CANVAS = """(() => {
  const canvas = document.getElementById("%s"), { width, height } = canvas;
  const codes = canvas.getContext("2d").getImageData(0, 0, width, height).data;
  return [height, width, btoa(Array.from(codes, (code) => String.fromCharCode(code)).join(""))];
})()"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    methods = {event.get("method") for event in chromium.events}
    assert not methods & {"Runtime.exceptionThrown", "Page.javascriptDialogOpening"}
    requests = [
        e["params"]["request"] for e in chromium.events if e.get("method") == "Network.requestWillBeSent"
    ]
    assert [request["url"] for request in requests if not request["url"].startswith("data:")][1:] == []


def shown(browser, canvas="after"):
    browser.value(SETTLED)
    height, width, codes = browser.value(CANVAS % canvas)
    return np.frombuffer(base64.b64decode(codes), np.uint8).reshape(height, width, 4)[..., :3].astype(int)


def saved(browser):
    Path("lights.csv").unlink(missing_ok=True)
    browser.press("s")
    browser.wait_for("Browser.downloadProgress", state="completed")
    browser.press("Escape")
    with Path("lights.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def names(browser):
    return browser.value("[...document.querySelectorAll('.tile bdi')].map((name) => name.textContent)")


def colorful():
    """Every kind of colour, and highlights that are clipped in one, two or three channels."""
    codes = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    codes[:12] = np.minimum(255, np.random.default_rng(1).integers(225, 275, (12, 64, 3)))
    return codes


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--space", "display-p3"),
        ("--adaptation", "von-kries"),
        ("--adaptation", "bradford", "--strength", "0.7"),
    ],
)
def test_the_preview_is_within_two_codes_of_what_its_table_gives(browser, options):
    Image.fromarray(colorful()).save("a.png")
    space = color_space(options[1]) if "--space" in options else SRGB
    run("correct", "a.png", "-o", "first.png", "--kelvin", "4200", "--review", PAGE, *options)
    browser.open(PAGE)

    def apart(name, canvas="after"):
        preview = shown(browser, canvas)
        in_own_space = space.curve.encode(SRGB.curve.decode(preview / 255) @ SRGB.matrix_to(space).T)
        displayable = (preview % 255).all(axis=2) | (space == SRGB)
        return np.abs(np.rint(255 * in_own_space) - pixels(name))[displayable].max()

    assert apart("a.png", "before") <= 1
    assert apart("first.png") <= 2
    for number, keys in enumerate(("WWWWMM", "CCCCCCCCCGGG----", "++++++++++++", "k")):
        browser.press(*keys)
        saved(browser)
        run(
            "correct",
            "a.png",
            "-o",
            f"{number}.png",
            "--lights",
            "lights.csv",
            *options[: 2 * (space != SRGB)],
        )
        assert apart(f"{number}.png") <= 2
        assert np.abs(pixels(f"{number}.png") - pixels("first.png")).max() > 10


def block_means(codes, rows, columns):
    """The page holds a reduced copy in 8 bits, so only its areas can be compared with a full result."""
    return codes.reshape(rows, len(codes) // rows, columns, -1, 3).mean(axis=(1, 3))


def test_the_preview_of_a_raw_file(browser):
    shading = np.linspace(0.8, 1, 384)[:, None] * np.linspace(0.8, 1, 192)[:, None, None]
    scene = np.kron(patchwork(8, 8)[:2, :4] * (0.5, 1, 0.4), np.ones((96, 96, 1))) * shading
    scene[:96, :96] = 1
    write_dng(Path("a.dng"), scene)
    run("estimate", "a.dng", "--review", PAGE, *GRAY_WORLD)
    browser.open(PAGE)

    def apart(preview, result):
        return np.abs(block_means(preview, 6, 12) - block_means(result, 6, 12))[1::3, 1::3].max()

    assert apart(shown(browser, "before"), read_photo(Path("a.dng")).preview(None).pixels) <= 2
    for keys in ("", "WWWM", "-----"):
        browser.press(*keys)
        (row,) = saved(browser)
        (result,) = sw.correct_files("a.dng", "a.jpg", lights="lights.csv", quality=100, overwrite=True)
        assert result.light.kelvin == pytest.approx(float(row["kelvin"]), rel=1e-3)
        assert result.light.tint == pytest.approx(float(row["tint"]), abs=0.2)
        assert apart(shown(browser), pixels("a.jpg")) <= 2


def test_the_preview_of_a_real_photo(browser):
    Image.fromarray(portrait()).resize((768, 960)).save("a.tif")
    run("correct", "a.tif", "-o", "b.tif", "--kelvin", "9000", "--review", PAGE)
    browser.open(PAGE)
    assert np.abs(block_means(shown(browser), 20, 16) - block_means(pixels("b.tif"), 20, 16)).max() <= 2


def test_names_stay_text_and_the_table_is_that_of_estimate(browser):
    for seed, (name, light) in enumerate(
        {"mild.png": (1, 0.95, 0.9), MARKUP: WARM, "é.png": (1, 1, 1)}.items()
    ):
        photograph(name, light, seed)
    Path("bad.jpg").write_text("<b>")
    inputs = ("mild.png", MARKUP, "é.png")
    run("estimate", *inputs, "bad.jpg", "--review", PAGE, *GRAY_WORLD, status=1)
    browser.open(PAGE)
    assert names(browser) == [MARKUP, "mild.png", "é.png"]
    assert "bad.jpg: is not" in browser.value("document.body.innerText")
    assert saved(browser) == estimated(*inputs, *GRAY_WORLD)
    assert saved(browser)[1]["file"] == "'" + MARKUP


def test_a_group_is_changed_from_the_keyboard(browser):
    rows = [
        {"file": f"{n}.png", "kelvin": kelvin, "group": n // 2}
        for n, kelvin in enumerate((5000, 5500, 3000, 3100))
    ]
    for row in rows:
        photograph(f"in/{row['file']}")
    run("correct", "in", "--lights", save_table(rows, "given.csv"), "--dry-run", "--review", PAGE)
    browser.open(PAGE)
    assert names(browser) == ["2.png", "3.png", "0.png", "1.png"]
    browser.press("a", "W", "W", "ArrowDown", "k", "z", "a", "ArrowRight", "k", "Home", "-")
    table = saved(browser)
    assert [1e6 / float(row["kelvin"]) for row in table] == pytest.approx([200, 181.8, 313.3, 302.6], abs=0.2)
    assert [(row["keep"], row["strength"]) for row in table] == [
        ("", ""),
        ("yes", ""),
        ("", "0.95"),
        ("", ""),
    ]
    assert [row["group"] for row in table] == ["0", "0", "1", "1"]


@pytest.mark.parametrize("keys", ["kz", "kr"])
def test_no_key_is_lost_between_two_frames(browser, keys):
    photograph("a.png", WARM)
    run("estimate", "a.png", "--review", PAGE, *GRAY_WORLD)
    browser.open(PAGE)
    browser.value(SETTLED)
    typed = "new KeyboardEvent('keydown', { key, bubbles: true })"
    browser.value(f"for (const key of '{keys}') document.body.dispatchEvent({typed})")
    assert [row["keep"] for row in saved(browser)] == [""]


@pytest.mark.parametrize("by_mouse", [True, False])
def test_a_picked_spot_becomes_gray(browser, by_mouse):
    codes = np.full((90, 120, 3), 255, np.uint8)
    codes[:, :50] = (180, 150, 110)
    Image.fromarray(codes).save("a.png")
    run("estimate", "a.png", "--review", PAGE, *GRAY_WORLD)
    browser.open(PAGE)
    browser.value(SETTLED)
    browser.press("p", "Enter")
    assert "clipped" in browser.value("document.getElementById('status').textContent")
    if by_mouse:
        box = browser.value("document.getElementById('before').getBoundingClientRect().toJSON()")
        browser.click(box["left"] + 0.3 * box["width"], box["top"] + box["height"] / 2)
    else:
        browser.press(*["ArrowLeft"] * 10, "Enter")
    saved(browser)
    run("correct", "a.png", "-o", "b.png", "--lights", "lights.csv")
    assert np.ptp(pixels("b.png")[0, 0]) <= 1


def test_of_a_thousand_photos_only_those_in_sight_hold_pixels(browser):
    photograph("a.png", WARM)
    settings, light = sw.Settings(review=PAGE), sw.Illuminant.of(WARM)
    card = review_card(read_photo(Path("a.png")), Decision(light), settings)
    results = (sw.Result(Path(f"{n}.png"), light=light, review_card=card) for n in range(1000))
    assert not any(result.review_card for result in with_review(results, settings))
    browser.open(PAGE)
    browser.press("a", "W", "End")
    browser.value(SETTLED)
    assert browser.value("[...document.querySelectorAll('.tile canvas')].filter((c) => c.width).length") < 150
    assert len({row["kelvin"] for row in saved(browser)}) == 1


def test_a_page_that_cannot_be_written_is_refused_before_any_work():
    photograph("a.png", WARM)
    PAGE.write_text("mine")
    assert "already exists" in run("correct", "a.png", "-o", "b.png", "--review", PAGE, status=1).stderr
    assert (
        "cannot be written"
        in run("correct", "a.png", "-o", "b.png", "--review", "a.png/b.html", status=1).stderr
    )
    assert (
        ".html" in run("correct", "a.png", "-o", "b.png", "--review", "a.png", "--overwrite", status=2).stderr
    )
    assert (PAGE.read_text(), Path("b.png").exists()) == ("mine", False)


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_the_page_is_as_private_as_its_photos():
    photograph("a.png", WARM)
    Path("a.png").chmod(0o600)
    run("estimate", "a.png", "--review", PAGE, *GRAY_WORLD)
    assert PAGE.stat().st_mode & 0o777 == 0o600


def test_the_full_estimate_is_each_photos_own(browser):
    def doubted(picture):
        return sw.Illuminant.of(picture.linear.mean(axis=(0, 1)), cast_odds=-9)

    photograph("in/a.png", WARM)
    photograph("in/b.png", WARM[::-1])
    sw.estimate_files("in", method=doubted, review=PAGE, workers=0)
    browser.open(PAGE)
    assert {row["kelvin"] for row in saved(browser)} == {"6504"}
    browser.press("a", "f")
    bare = sw.estimate_files("in", method=doubted, caution="none", workers=0)
    assert [float(row["r"]) for row in saved(browser)] == pytest.approx([one.light.rgb[0] for one in bare])
