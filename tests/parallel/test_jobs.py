import os
import signal
import subprocess
import sys
import threading

import pytest

from steadywhite._kernels.bands import in_bands
from steadywhite._parallel.jobs import run_jobs
from steadywhite.errors import FileError, notify
from steadywhite.io.atomic import atomic_output


def test_outcomes_come_in_order_and_a_crash_costs_only_its_item():
    def work(number):
        if number == 150:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 7:
            raise FileError("seven.jpg", "is unlucky")
        notify(f"saw {number}")
        return number * number

    outcomes = list(run_jobs(work, range(300), workers=2))
    assert [outcome.item for outcome in outcomes] == list(range(300))
    assert {outcome.item: str(outcome.error)[:18] for outcome in outcomes if outcome.error} == {
        7: "seven.jpg: is unlu",
        150: "crashed its worker",
    }
    assert all(
        (one.value, one.notices) == (one.item**2, (f"saw {one.item}",)) for one in outcomes if not one.error
    )


def test_items_are_drawn_only_as_they_are_needed():
    items = iter(range(10**9))
    outcomes = run_jobs(abs, items, workers=2)
    assert next(outcomes).value == 0
    outcomes.close()
    assert next(items) < 100


@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_bands_cover_every_row_once_and_pass_on_errors(rows):
    seen = []
    in_bands(lambda start, stop: seen.extend(range(start, stop)), rows, 10**6)
    assert sorted(seen) == list(range(rows))
    with pytest.raises(ZeroDivisionError):
        in_bands(lambda start, stop: 1 / (rows - stop), rows, 10**6)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (target := tmp_path / "a.txt").write_text("old")

    def write_until_full():
        with atomic_output(target, overwrite=True) as partial:
            partial.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(FileError, match="No space left"):
        write_until_full()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_rerun_removes_what_a_killed_run_left(tmp_path):
    script = (
        "import os, sys, pathlib; from steadywhite.io.atomic import atomic_output\n"
        "with atomic_output(pathlib.Path(sys.argv[1])) as partial: partial.write_text('half'); os._exit(9)"
    )
    assert subprocess.call([sys.executable, "-c", script, tmp_path / "a.txt"]) == 9
    assert [path.name[0] for path in tmp_path.iterdir()] == ["."]
    with atomic_output(tmp_path / "a.txt") as partial:
        partial.write_text("whole")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_two_writers_of_one_file_do_not_mix(tmp_path):
    def write():
        with atomic_output(tmp_path / "a.txt", overwrite=True) as partial:
            partial.write_text("second")

    with atomic_output(tmp_path / "a.txt", overwrite=True) as partial:
        partial.write_text("first")
        (other := threading.Thread(target=write)).start()
        other.join()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]
