"""A folder of photos, the commands on it, and its table."""

import csv
import io
from pathlib import Path

import numpy as np
from PIL import Image
from scenes import patchwork, to_srgb8
from typer.testing import CliRunner

from steadywhite.cli import app

GRAY_WORLD = ("--method", "gray-world")


def run(*words, status=0):
    result = CliRunner().invoke(app, [*map(str, words), "--workers", "0"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def photograph(path, light=(1, 1, 1), seed=0, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(to_srgb8(patchwork(seed=seed) * light)).save(path, **options)


def pixels(path):
    with Image.open(path) as photo:
        return np.array(photo).astype(int)


def estimated(*words):
    return list(csv.DictReader(io.StringIO(run("estimate", *words, "--format", "csv").stdout)))


def save_table(rows, path="lights.csv"):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
