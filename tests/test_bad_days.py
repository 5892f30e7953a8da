"""Kills, full disks, missing permissions and odd names, on the real command."""

import csv
import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import av
import cv2
import numpy as np
import pytest
from labelled import write_dataset
from photo_files import warm_photo

from steadywhite.pipeline.ledger import LEDGER

resource = pytest.importorskip("resource")
COMMAND = [sys.executable, "-m", "steadywhite"]
QUICK = ["--method", "gray-world"]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for number in range(12):
        cv2.imwrite(
            folder / f"{number}.{('png', 'jpg', 'tif')[number % 3]}",
            np.roll(warm_photo(700, 900), 50 * number, 1),
        )
    with av.open(str(folder / "pan.mp4"), "w") as container:
        stream, wide = container.add_stream("libx264", 25, width=320, height=240), warm_photo(240, 400)
        for shift in range(40):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(wide[:, shift : shift + 320].copy(), "rgb24"))
            )
        container.mux(stream.encode())
    return folder


def contents(folder, hidden=True):
    return {
        path.name: path.read_bytes()
        for path in folder.glob("*")
        if path.is_file() and (hidden or path.name[0] != ".") and path.name != LEDGER
    }


def run(*words, before=(), **options):
    return subprocess.run(
        [*before, *COMMAND, *words], capture_output=True, text=True, errors="surrogateescape", **options
    )


def stop_once_working(words, output, number, delay, whole_group=True):
    """Send the signal just after the job has made a new file, and wait until all its processes are gone."""
    known = set(output.rglob("*"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test run in the background of a shell ignores interrupts, and its children would too.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen([*COMMAND, *words], start_new_session=True, preexec_fn=listening, **pipes)
    while process.poll() is None and not any(path.is_file() for path in set(output.rglob("*")) - known):
        time.sleep(0.005)
    time.sleep(delay)
    if process.poll() is None:
        (os.killpg if whole_group else os.kill)(process.pid, number)
    return process.communicate(timeout=60)[1]


def test_a_killed_batch_leaves_only_whole_files_and_a_rerun_finishes(inputs, tmp_path):
    originals, rng, output = contents(inputs), random.Random(0), tmp_path / "out"
    assert run("correct", inputs, "-o", tmp_path / "whole", *QUICK).returncode == 0
    expected = contents(tmp_path / "whole")
    for whole_group in (True, False, True):
        stop_once_working(
            ["correct", inputs, "-o", output, *QUICK],
            output,
            signal.SIGKILL,
            rng.uniform(0, 0.05),
            whole_group,
        )
        assert contents(output, hidden=False).items() <= expected.items()
    assert run("correct", inputs, "-o", output, *QUICK).returncode == 0
    assert contents(output) == expected
    assert contents(inputs) == originals


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_says_so_and_cleans_up(inputs, tmp_path, number):
    said = stop_once_working(["correct", inputs, "-o", tmp_path, *QUICK], tmp_path, number, 0)
    assert said.splitlines() == ["error: interrupted; unfinished output was removed"]
    assert contents(tmp_path) == contents(tmp_path, hidden=False)


def test_a_killed_training_is_finished_by_a_rerun(tmp_path):
    pytest.importorskip("torch")
    words = [
        "train",
        "auto:width=8",
        write_dataset(tmp_path / "set", 12),
        "--start",
        "scratch",
        "--steps",
        "15",
    ]
    words += ["-o", model := tmp_path / "out" / "model.onnx"]
    stop_once_working(words, model.parent, signal.SIGKILL, 0.05)
    assert not model.exists()
    assert run(*words).returncode == 0
    assert list(contents(model.parent)) == [model.name]


def test_a_killed_evaluation_is_finished_by_a_rerun(inputs, tmp_path):
    words = ["evaluate", inputs, *QUICK, "-m", "pca", "--no-windows", "-o", tmp_path]
    stop_once_working(words, tmp_path, signal.SIGKILL, 0.02)
    assert not (tmp_path / "report.html").exists()
    assert run(*words).returncode == 0
    assert (tmp_path / "report.html").read_text().rstrip().endswith("</html>")


@pytest.mark.parametrize("to", [[], ["--to", "webp"], ["--to", "exr"]])
def test_a_full_disk(inputs, tmp_path, to):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    names = ["0.png"] if to else ["0.png", "1.jpg", "2.tif", "pan.mp4"]
    result = run(
        "correct",
        *(inputs / name for name in names),
        "-o",
        tmp_path,
        "-j",
        "0",
        *to,
        *QUICK,
        preexec_fn=limit_file_size,
    )
    assert result.returncode == 1
    said = [line.partition(":")[0] for line in result.stderr.splitlines()]
    assert said == ["error"] * len(names) + ["done"] * (len(names) > 1)
    assert contents(tmp_path) == {}


def test_no_permission_to_write_or_read(inputs, tmp_path):
    # The superuser ignores permissions, unless it gives up that right.
    before = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if before and not (shutil.which("setpriv") and subprocess.call([*before, "true"]) == 0):
        pytest.skip("permissions do not bind this user")
    (tmp_path / "locked").mkdir(0o500)
    shutil.copy(inputs / "0.png", secret := tmp_path / "secret.png")
    secret.chmod(0)
    result = run(
        "correct", inputs / "0.png", secret, "-o", tmp_path / "locked", "-j", "0", *QUICK, before=before
    )
    assert result.returncode == 1
    assert [line.rpartition(": ")[2] for line in result.stderr.splitlines()[:2]] == ["Permission denied"] * 2


def test_odd_names_stay_text_in_every_output(tmp_path):
    names = [
        "a b",
        "Ünï 写真",
        "-rf",
        "<b>&[red]x",
        "=SUM(A1)",
        "$(ls)%s",
        "two\nlines\x1b[2J",
        "q?a=1",
    ]
    names = [f"{name}.png" for name in names] + [os.fsdecode(b"latin\xe9.jpg")] * (sys.platform == "linux")
    for name in names:
        (tmp_path / name).write_bytes(cv2.imencode(name[-4:], warm_photo())[1].tobytes())
    here = {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "utf-8:strict"}}
    common = [*QUICK, "-j", "0", "--", *names]
    written = run("correct", "-o", "out", "--preview", "previews", *common, **here)
    assert (len(written.stderr.splitlines()), len(written.stdout.splitlines())) == (1, len(names))
    assert sorted(contents(tmp_path / "out")) == sorted(names)
    assert [row["file"] for row in json.loads(run("estimate", "-f", "json", *common, **here).stdout)] == names
    rows = csv.DictReader(io.StringIO(run("estimate", "-f", "csv", *common, **here).stdout))
    assert [row["file"] for row in rows] == [f"'{name}" if name[0] in "-=" else name for name in names]
    table = run("estimate", *common, **here).stdout
    assert (len(table.splitlines()), "\x1b" in table) == (len(names) + 1, False)


def test_shell_completion():
    words = {
        "_STEADYWHITE_COMPLETE": "complete_bash",
        "COMP_WORDS": "steadywhite correct --stre",
        "COMP_CWORD": "2",
    }
    assert run(env=os.environ | words).stdout.split() == ["--strength"]


def test_an_interrupted_run_in_place_is_finished_by_a_rerun(inputs, tmp_path):
    once, twice = (
        shutil.copytree(inputs, tmp_path / name, ignore=shutil.ignore_patterns("*.mp4")) for name in "12"
    )
    options = ["--overwrite", "--kelvin", "4000"]
    assert run("correct", once, "-o", once, *options, "-j", "0").returncode == 0
    stop_once_working(["correct", twice, "-o", twice, *options], twice, signal.SIGKILL, 0.1)
    assert run("correct", twice, "-o", twice, *options, "-j", "0").returncode == 0
    assert contents(twice) == contents(once) != {}
