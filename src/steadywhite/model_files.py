"""Model files: one ONNX graph with its weights, and a JSON description among its metadata.

ONNX Runtime is handed the file's bytes and has only its built-in operators, so a model brings no code.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from steadywhite.arrays import Array
from steadywhite.errors import FileError

FORMAT_VERSION = 1
METADATA_KEY = "steadywhite"
LARGEST_FILE = 2**30

_SHIPPED = Path(__file__).parent / "weights"
_FATAL_ONLY = 4


@dataclass(frozen=True)
class Model:
    """`kind` fixes the inputs and outputs. `settings` is what the training chose, such as the input size."""

    path: Path
    kind: str
    settings: Mapping[str, Any]
    session: Any

    def __call__(self, **inputs: Array) -> list[Array]:
        try:
            return list(self.session.run(None, inputs))
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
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
        model = _load(file, status.st_ino, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise FileError(file, f"cannot be read: {error.strerror}") from error
    if model.kind not in kinds:
        raise FileError(file, f"holds a model for {model.kind}, not for {' or '.join(kinds)}")
    return model


@lru_cache(maxsize=16)
def _load(file: Path, *version: int) -> Model:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Callers already spread pictures over the cores, and a session with no threads survives a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    content = file.read_bytes()
    try:
        session = onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )
        description = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        newer = description["version"] > FORMAT_VERSION
        model = None if newer else Model(file, description["kind"], dict(description["settings"]), session)
    except Exception as error:
        raise FileError(file, "is damaged, or is not a model made by `steadywhite train`") from error
    if model is None:
        raise FileError(file, "was made by a newer release of steadywhite; upgrade to use it")
    return model
