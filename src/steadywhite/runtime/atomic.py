"""Output that is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steadywhite.errors import FileError

PARTIAL_PREFIX = ".steadywhite-"


def refuse_existing(target: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise FileError(target, "is a folder")
    if not overwrite and os.path.lexists(target):
        raise FileError(target, "already exists; pass --overwrite to replace it")


@contextmanager
def atomic_output(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A hidden path with the target's suffix, which gets the target's name if the block succeeds."""
    partial = target.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(6)}{target.suffix}")
    try:
        refuse_existing(target, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        try:
            if target.exists():
                # A private photo must not become readable by being replaced.
                partial.chmod(target.stat().st_mode & 0o777 | 0o600)
            yield partial
            refuse_existing(target, overwrite)
            if target.exists():
                # The old content is about to go, so the new must be on disk first.
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(target, f"cannot be written: {error.strerror or error}") from error
