"""Against a real scheduler and two workers on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from photo_files import save, warm_photo
from typer.testing import CliRunner

import steadywhite as sw
from steadywhite._parallel.jobs import run_jobs
from steadywhite.cli import app

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore:skipped")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, and the workers' process ids. They run in another folder than the tests do."""
    with running_cluster(tmp_path_factory.mktemp("cluster"), workers=2) as (client, _):
        yield client.scheduler.address, lambda: list(client.run(os.getpid).values())


@contextmanager
def running_cluster(folder, workers):
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    commands = [
        ["scheduler", "--port", "0"],
        *[["worker", "--nthreads", "1", "--memory-limit", "0"]] * workers,
    ]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *common],
            cwd=folder,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        for command in commands
    ]
    try:
        with distributed.Client(
            scheduler_file=str(folder / "at.json"), timeout=60, set_as_default=False
        ) as client:
            client.wait_for_workers(workers, timeout=60)
            yield client, processes[0]
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    rng, rows = np.random.default_rng(0), ["file,r,g,b"]
    for number in range(40):
        save(tmp_path / f"in/{number}.png", (warm_photo() * rng.uniform(0.7, 1, 3)).astype(np.uint8))
        rows.append(f"{number}.png,1,0.7,0.5")
    (tmp_path / "in/ground_truth.csv").write_text("\n".join(rows))
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_estimate_and_evaluate_equal_the_local_run(cluster, photos):
    (photos / "mine.py").write_text("def brightest(picture):\n    return picture.linear.max(axis=(0, 1))\n")
    save(photos / "mask.png", np.full((48, 64, 1), 255, np.uint8))
    words = ["estimate", "in", "--plugin", "mine.py", "-m", "brightest", "--mask", "mask.png", "-f", "json"]
    local, remote = (
        CliRunner().invoke(app, [*words, *where]) for where in (["-j", "0"], ["--cluster", cluster[0]])
    )
    os.environ.pop("STEADYWHITE_PLUGINS")
    assert len(json.loads(local.stdout)) == 40
    assert remote.stdout == local.stdout

    words = ["evaluate", "in", "-m", "gray-world", "--no-windows", "-f", "json"]
    local, remote = (
        CliRunner().invoke(app, [*words, *where]) for where in (["-j", "0"], ["--cluster", cluster[0]])
    )
    errors = [[line for line in run.stdout.splitlines() if '"recovery"' in line] for run in (local, remote)]
    assert errors[0] == errors[1] != []


def test_correct_equals_the_local_run_when_a_worker_is_killed(cluster, photos):
    address, workers = cluster

    def slowly(picture):
        time.sleep(0.03)
        return picture.linear.mean(axis=(0, 1))

    def kill_midway(done, total):
        if done == 10:
            os.kill(workers()[0], signal.SIGKILL)

    sw.correct_files("in", "local", method=slowly, workers=0)
    results = sw.correct_files("in", "remote", method=slowly, cluster=address, progress=kill_midway)
    assert [result.error for result in results] == [None] * 40
    assert contents(photos / "remote") == contents(photos / "local")


def test_a_file_that_kills_every_worker_costs_only_itself(cluster):
    def work(number):
        return os._exit(1) if number == 2 else number

    assert [outcome.value for outcome in run_jobs(work, range(5), workers=0, cluster=cluster[0])] == [
        0,
        1,
        None,
        3,
        4,
    ]


def test_a_missing_extra_is_named(photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(sw.UsageError, match=r"steadywhite\[cluster\]"):
        sw.estimate_files("in", cluster="tcp://127.0.0.1:1")


def slow_command(photos, address):
    """It has written one file, and is in the middle of others."""
    (photos / "slow.py").write_text(
        "import time\n\ndef slow(picture):\n"
        "    for _ in range(30):\n        time.sleep(0.01)\n    return 1, 0.8, 0.6\n"
    )
    words = ["correct", "in", "-o", "out", "--plugin", "slow.py", "-m", "slow", "--cluster", address]
    process = subprocess.Popen(
        [sys.executable, "-m", "steadywhite", *words], stderr=subprocess.PIPE, text=True
    )
    while process.poll() is None and not list(photos.glob("out/[!.]*.png")):
        time.sleep(0.01)
    return process


def test_after_an_interrupt_no_worker_goes_on_writing(cluster, photos):
    process = slow_command(photos, cluster[0])
    process.terminate()
    assert process.communicate(timeout=60)[1].splitlines()[-1].startswith("error: interrupted")
    written = sorted(path.name for path in (photos / "out").iterdir())
    time.sleep(1)
    assert sorted(path.name for path in (photos / "out").iterdir()) == written
    assert [name for name in written if name.startswith(".")] == [".steadywhite.jsonl"]
    assert len(written) < 30


def test_a_lost_scheduler_is_one_line(photos):
    (photos / "cluster").mkdir()
    with running_cluster(photos / "cluster", workers=1) as (client, scheduler):
        address = client.scheduler.address
        client.close()
        process = slow_command(photos, address)
        scheduler.kill()
        said = [line for line in process.communicate(timeout=90)[1].splitlines() if "skipped" not in line]
    assert (process.returncode, said) == (
        1,
        [f"error: the cluster at {address} was lost; run again to finish"],
    )
