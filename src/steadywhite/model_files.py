"""Model files: one ONNX graph with its weights, and a JSON description among its metadata."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from steadywhite._kernels.locks import fork_safe_lock
from steadywhite.arrays import Array
from steadywhite.errors import FileError
from steadywhite.model_runtime import Run, open_graph

FORMAT_VERSION = 1
METADATA_KEY = "steadywhite"
LARGEST_FILE = 2**30

_SHIPPED = Path(__file__).parent / "weights"
# Two threads that miss the cache at once would each load the file.
_loading = fork_safe_lock()


@dataclass(frozen=True)
class Model:
    """`kind` fixes the inputs and outputs. `settings` is what the training chose, such as the input size."""

    path: Path
    kind: str
    settings: Mapping[str, Any]
    metadata: Mapping[str, str]
    run: Run

    def __call__(self, **inputs: Array) -> list[Array]:
        try:
            return self.run(inputs)
        except Exception as error:  # The runtimes' errors have no base of their own.
            raise FileError(self.path, f"the model does not run: {error}") from error


def shipped_path(kind: str) -> Path:
    return _SHIPPED / f"{kind}.onnx"


def load_model(path: str | os.PathLike[str] | None, *kinds: str) -> Model:
    """A model of one of these kinds; without a path, the shipped one of the first. Cached until changed."""
    file = shipped_path(kinds[0]) if path is None else Path(path).expanduser()
    try:
        status = file.stat()
        if not file.is_file() or status.st_size > LARGEST_FILE:
            raise FileError(file, "is not a model file of at most 1 GiB")
        with _loading:
            model = _load(file, status.st_ino, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise FileError(file, f"cannot be read: {error.strerror}") from error
    if model.kind not in kinds:
        raise FileError(file, f"holds a model for {model.kind}, not for {' or '.join(kinds)}")
    return model


@lru_cache(maxsize=16)
def _load(file: Path, *version: int) -> Model:
    content = file.read_bytes()
    try:
        run, metadata = open_graph(content)
        description = json.loads(metadata[METADATA_KEY])
        newer = description["version"] > FORMAT_VERSION
        model = (
            None if newer else Model(file, description["kind"], dict(description["settings"]), metadata, run)
        )
    except Exception as error:
        raise FileError(file, "is damaged, or is not a model made by `steadywhite train`") from error
    if model is None:
        raise FileError(file, "was made by a newer release of steadywhite; upgrade to use it")
    return model
