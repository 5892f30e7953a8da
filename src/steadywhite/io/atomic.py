"""Output that is either whole or absent."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from threading import RLock

from steadywhite.errors import FileError

PARTIAL_PREFIX = ".steadywhite-"

_unfinished: set[Path] = set()
_creating = RLock()


def refuse_existing(target: Path, overwrite: bool) -> None:
    if os.path.isdir(target):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
        raise FileError(target, "is a folder")
    if not overwrite and os.path.lexists(target):
        raise FileError(target, "already exists; pass --overwrite to replace it")


@contextmanager
def atomic_output(
    target: Path, *, overwrite: bool = False, allowed: int = 0o777, keeps: bool = False
) -> Iterator[Path]:
    """A hidden path with the target's suffix, which gets the target's name if the block succeeds.

    It has no permission that is not `allowed`. With `keeps`, it takes over the owner, mode, times and
    extended attributes of the file that it replaces.
    """
    try:
        refuse_existing(target, overwrite)
        target.parent.mkdir(parents=True, exist_ok=True)
        old = target.stat() if target.exists() else None
        # A private photo must not become readable by being replaced.
        with _claimed(target, 0o666 & allowed & (old.st_mode | 0o600 if old else 0o777)) as partial:
            ours = partial.stat()
            yield partial
            if not os.path.samestat(ours, partial.stat()):
                raise FileError(target, "is being written by another run")
            refuse_existing(target, overwrite)
            if target.exists():
                # The old content is about to go, so the new must be on disk first.
                with partial.open("rb+") as written:
                    os.fsync(written.fileno())
            if keeps and old:
                _take_over(partial, target, old)
            partial.replace(target)
    except OSError as error:
        raise FileError(target, f"cannot be written: {error.strerror or error}") from error


@contextmanager
def atomic_folder(
    target: Path, replaceable: Callable[[str], bool], *, overwrite: bool = False, allowed: int = 0o777
) -> Iterator[Path]:
    """A hidden folder, whose files appear in the target if the block succeeds.

    With `overwrite` they replace all that is there, but only if each name there is `replaceable`.
    """

    def files_in_the_way() -> list[Path]:
        files = sorted(target.glob("[!.]*")) if target.is_dir() else [target] * os.path.lexists(target)
        if files and not overwrite:
            raise FileError(target, "already exists; pass --overwrite to replace it")
        for file in (file for file in files if file == target or not replaceable(file.name)):
            raise FileError(file, "is in the way, and is not one of the files that would be written")
        return files

    try:
        files_in_the_way()
        target.parent.mkdir(parents=True, exist_ok=True)
        with _claimed(target, 0o600) as claim:
            # Whoever may read the files may enter.
            (partial := _folder_of(claim)).mkdir(0o777 & (allowed | allowed >> 2 & 0o111))
            yield partial
            for file in files_in_the_way():
                file.unlink()
            if target.exists():
                for file in partial.iterdir():
                    file.replace(target / file.name)
            else:
                partial.rename(target)
            _discard(claim)
    except OSError as error:
        raise FileError(target, f"cannot be written: {error.strerror or error}") from error


def _folder_of(claim: Path) -> Path:
    return claim.with_name(f"{claim.name}.folder")


def _discard(partial: Path) -> None:
    shutil.rmtree(_folder_of(partial), ignore_errors=True)
    partial.unlink(missing_ok=True)


def _take_over(partial: Path, target: Path, old: os.stat_result) -> None:
    if sys.platform != "win32":
        for owner in (-1, old.st_uid):
            # Only the superuser may give a file away.
            with suppress(OSError):
                os.chown(partial, owner, old.st_gid)
    # Memory cards and some shares keep no modes.
    with suppress(PermissionError):
        shutil.copystat(target, partial)


@contextmanager
def _claimed(target: Path, mode: int) -> Iterator[Path]:
    """A new empty file beside the target, after removing those that killed runs left for it."""
    for partial in _partial_names(target):
        with _creating:
            if partial in _unfinished or (os.path.lexists(partial) and not _removed_if_abandoned(partial)):
                continue
            # Listed first, so that an interrupt at any moment finds it.
            _unfinished.add(partial)
            try:
                claim = os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")
                break
            except OSError as error:
                _unfinished.discard(partial)
                if not isinstance(error, FileExistsError):
                    raise
    try:
        if not _lock(claim.fileno()):
            claim.close()
        yield partial
    except BaseException:
        _discard(partial)
        _unfinished.discard(partial)
        raise
    else:
        _unfinished.discard(partial)
    finally:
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
            _discard(partial)
            return True
    return False


def discard_partial_outputs() -> None:
    """For a process that is about to exit without unwinding."""
    for partial in list(_unfinished):
        with suppress(OSError):
            _discard(partial)


def remove_abandoned(target: Path) -> None:
    """What a process that has since died had begun to write for this target."""
    for partial in takewhile(os.path.lexists, _partial_names(target)):
        if partial not in _unfinished:
            _removed_if_abandoned(partial)


def _partial_names(target: Path) -> Iterator[Path]:
    stem = PARTIAL_PREFIX + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]
    return (target.with_name(f"{stem}-{number}{target.suffix}") for number in count())
