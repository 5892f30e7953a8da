"""Set up .venv in this checkout, then run the demo or the tests: python bootstrap.py demo|test [OPTION...]"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# For each command: the extras to install, and the module to run.
COMMANDS = {"demo": ("", ["steadywhite", "demo"]), "test": ("[test]", ["pytest"])}


def main(command=None, *options):
    if command not in COMMANDS:
        return __doc__
    if sys.hexversion < 0x030B0000:
        return "steadywhite needs Python 3.11 or later"
    extras, module = COMMANDS[command]
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    print("Installing into .venv", file=sys.stderr, flush=True)
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    return subprocess.call([*install, "--editable", f".{extras}"], cwd=ROOT) or subprocess.call(
        [PYTHON, "-m", *module, *options], cwd=ROOT if command == "test" else None
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
