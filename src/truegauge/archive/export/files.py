"""Putting a file in its place: whole, and never over raw readings."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path
from uuid import uuid4

from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError

ABANDONED_SECONDS = 3600  # nobody is still writing a draft that has not grown for so long


class FileInUse(InputError):
    """Windows does not let a file be replaced while Excel has it open."""


def require_writable(folder: Path) -> None:
    """Make the folder, and find out now if it cannot be written to."""
    # Not `tempfile`: where a Windows folder denies writing, it tries two billion other names.
    probe = folder / f"{uuid4().hex}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"{folder}: cannot write here ({error.strerror}). Choose another folder.") from None


@contextmanager
def replacing(archive: Archive, path: Path) -> Iterator[Path]:
    """Give a path to write to, and move it over `path` once it is complete."""
    sources = {archive.path.resolve().parent / source for source in archive.column("SELECT DISTINCT path FROM files")}
    if path.resolve() in {archive.path.resolve(), *sources}:
        raise InputError(f"{path} holds raw readings, and will not be overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    require_writable(path.parent)
    _remove_abandoned_drafts(path)
    with draft_of(path) as draft:
        yield draft
        try:
            os.replace(draft, path)
        except PermissionError:
            raise FileInUse(
                f"{path} could not be replaced, and is out of date. "
                "Close it in Excel or any other program that has it open."
            ) from None


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A path beside the file, which is free again after the block."""
    draft = path.with_name(f"{path.name}.{uuid4().hex[:8]}.part")  # two programs may write one output at once
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(path: Path) -> None:
    for draft in path.parent.glob(f"{escape(path.name)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > ABANDONED_SECONDS:
                draft.unlink()
