"""The driver's memory on many small files, and the cost of a rerun: python benchmarks/many_files.py [ADDRESS]

With the address of a Dask scheduler on this machine, its workers do the work.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from timing import photo, print_header, print_row

# The command line, followed by the peak memory of its own process, without that of its workers.
DRIVER = """
import atexit, re, sys
from steadywhite.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def run(source, target):
    """The files written, the seconds, and the driver's megabytes."""
    start, cluster = time.perf_counter(), ["--cluster", *sys.argv[1:]] * (len(sys.argv) > 1)
    command = [sys.executable, "-c", DRIVER, "correct", source, "-o", target, "-m", "gray-world", *cluster]
    *written, peak = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines()
    return len(written), time.perf_counter() - start, int(peak) / 1000


def main():
    content = cv2.imencode(".jpg", photo("64 px"))[1].tobytes()
    print_header("Files of 64 px", "written", "seconds", "driver's peak memory (MB)")
    for count in (1000, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch, "in"), Path(scratch, "out")
            source.mkdir()
            for number in range(count):
                (source / f"{number}.jpg").write_bytes(content)
            print_row(f"{count:,}", *run(source, target))
            for number in range(0, count, 100):
                (target / f"{number}.jpg").unlink()
            print_row(f"{count:,}, rerun with 1% missing", *run(source, target))


if __name__ == "__main__":
    main()
