"""Write a RAW file's balance where its editor reads it."""

import os
import stat
from importlib import import_module
from pathlib import Path

from steadywhite.color.illuminant import Illuminant
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError
from steadywhite.io.atomic import atomic_output
from steadywhite.io.photo.raw import RawPhoto
from steadywhite.io.photo.read import Photo, blaming
from steadywhite.io.sidecars.balance import Balance, Edited
from steadywhite.pipeline.options import Settings


def update_sidecar(
    source: Path, photo: Photo, correction: Correction, settings: Settings
) -> tuple[Path | None, bool]:
    """The sidecar that holds the balance, and whether it had to change. A greyscale file gets none."""
    if not isinstance(photo, RawPhoto):
        raise FileError(source, "is not a RAW file, so it has no sidecar; correct it with -o")
    if photo.is_gray:
        return None, False
    editor = import_module(f"steadywhite.io.sidecars.{settings.sidecar}")
    balance = Balance(photo, Illuminant.of(1 / correction.matrix.diagonal(), photo.picture.space))
    with blaming(source, "has a sidecar that cannot be read"):
        path: Path = editor.path_for(source)
    with blaming(path, "was left as it is, as it cannot be read"):
        old = path.read_bytes() if path.exists() else b""
        edited: Edited = editor.with_balance(old if old.strip() else None, balance)
    if edited.replaces_manual_balance and not settings.overwrite:
        holder = path if old else source
        raise FileError(holder, "has another white balance set already; pass --overwrite to replace it")
    if edited.content != old and not settings.dry_run:
        # That of a private file is as private, and one that exists keeps its own permissions.
        allowed, place = stat.S_IMODE(source.stat().st_mode) | 0o600, path.resolve()
        with atomic_output(place, overwrite=True, allowed=allowed, keeps=True) as partial:
            partial.write_bytes(edited.content)
        # Editors notice a change by its time.
        os.utime(place)
    return path, edited.content != old
