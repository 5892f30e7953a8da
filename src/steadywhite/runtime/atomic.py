"""Output that is either whole or absent."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steadywhite.errors import FileError

PARTIAL_PREFIX = ".steadywhite-"

_unfinished: set[Path] = set()


def refuse_existing(target: Path, overwrite: bool) -> None:
    if os.path.isdir(target):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
        raise FileError(target, "is a folder")
    if not overwrite and os.path.lexists(target):
        raise FileError(target, "already exists; pass --overwrite to replace it")


@contextmanager
def atomic_output(target: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A hidden path with the target's suffix, which gets the target's name if the block succeeds."""
    try:
        refuse_existing(target, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        with _claimed(target) as partial:
            if target.exists():
                # A private photo must not become readable by being replaced.
                partial.chmod(target.stat().st_mode & 0o777 | 0o600)
            ours = partial.stat()
            yield partial
            if not os.path.samestat(ours, partial.stat()):
                raise FileError(target, "is being written by another run")
            refuse_existing(target, overwrite)
            if target.exists():
                # The old content is about to go, so the new must be on disk first.
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
            partial.replace(target)
    except OSError as error:
        raise FileError(target, f"cannot be written: {error.strerror or error}") from error


@contextmanager
def _claimed(target: Path) -> Iterator[Path]:
    """A new empty file beside the target, after removing those that killed runs left for it."""
    stem = PARTIAL_PREFIX + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
    number = 0
    while True:
        partial = target.with_name(f"{stem}-{number}{target.suffix}")
        try:
            claim = partial.open("xb")
            break
        except FileExistsError:
            number += partial in _unfinished or not _removed_if_abandoned(partial)
    _unfinished.add(partial)
    try:
        if not _lock(claim.fileno()):
            claim.close()
        yield partial
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    finally:
        _unfinished.discard(partial)
        claim.close()


def _lock(descriptor: int) -> bool:
    """Whether no running process held the lock. Where there are no locks, nothing counts as abandoned."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        # One byte far past the end, as on a Windows share a lock on the content would stop the writer.
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 1 << 62)
    except OSError:
        return False
    return True


def _removed_if_abandoned(partial: Path) -> bool:
    with suppress(OSError), partial.open("rb+") as file:
        if _lock(file.fileno()) and os.path.samestat(os.fstat(file.fileno()), partial.lstat()):
            partial.unlink()
            return True
    return False


def discard_partial_outputs() -> None:
    """For a process that is about to exit without unwinding."""
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()
