"""Requests that wait for the archive. Each is a file beside it, so none is lost, and no run waits for a person."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import duckdb
from pydantic import BaseModel, ValidationError

from truegauge.archive.matters.deciding import decide, receipt_of
from truegauge.archive.matters.requests import Receipt, Request
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.errors import InputError, RunError

log = logging.getLogger(__name__)

WAITING, REFUSED = ".json", ".refused"
QUEUED = "The archive is in use. This is kept, and will be logged as soon as the archive is free."


class _Kept(BaseModel):
    request: Request
    refusal: str = ""


def submit(path: Path, request: Request) -> Receipt:
    """Log a request now if the archive is free, and else keep it. The caller must not have the archive open."""
    if request.id not in {waiting.id for waiting in queued(path)}:
        _write(_folder(path) / f"{time.time_ns():020}-{request.id}{WAITING}", _Kept(request=request))
    try:
        with open_archive(path, write=True, wait=0) as archive:
            logged = (receipt for receipt in apply_queued(archive) if receipt[:2] == (request.id, "logged"))
            receipt = next(logged, None) or receipt_of(archive, request)  # a run may have got to it first
    except RunError:
        return Receipt(request.id, "queued", QUEUED)
    refusals = {kept.id: refusal for kept, refusal in refused(path)}
    dismiss(path, request.id)
    return receipt or Receipt(request.id, "refused", refusals[request.id])


def deliver(path: Path) -> list[Receipt]:
    """Log the waiting requests if the archive is free."""
    if queued(path):
        with suppress(RunError), open_archive(path, write=True, wait=0) as archive:
            return apply_queued(archive)
    return []


def apply_queued(archive: Archive) -> list[Receipt]:
    """Log the waiting requests in their order. After a crash, a request's id keeps it from being logged twice."""
    receipts = []
    for file, kept in _kept(archive.path, WAITING):
        request = kept.request
        try:
            receipts += decide(archive, [request])
        except (InputError, OverflowError, duckdb.DataError) as error:  # it must not stop every later run
            _write(file.with_suffix(REFUSED), _Kept(request=request, refusal=str(error)))
            receipts.append(Receipt(request.id, "refused", f"A request by {request.who} was refused. {error}"))
        file.unlink()
    return receipts


def queued(path: Path) -> list[Request]:
    return [kept.request for _, kept in _kept(path, WAITING)]


def refused(path: Path) -> list[tuple[Request, str]]:
    """The requests that could not stand when their turn came, each with the reason, until they are dismissed."""
    return [(kept.request, kept.refusal) for _, kept in _kept(path, REFUSED)]


def dismiss(path: Path, request_id: str) -> None:
    for file, kept in _kept(path, REFUSED):
        if kept.request.id == request_id:
            file.unlink(missing_ok=True)


def _folder(path: Path) -> Path:
    return path.with_name(f"{path.name}.requests")


def _kept(path: Path, suffix: str) -> Iterator[tuple[Path, _Kept]]:
    for file in sorted(_folder(path).glob(f"[0-9]*{suffix}")):
        try:
            kept = _Kept.model_validate_json(file.read_bytes())
        except FileNotFoundError:  # another program has just logged it
            continue
        except ValidationError:
            log.warning(
                "%s is not a request that this release can read. Make that decision again, and delete it.", file
            )
            continue
        yield file, kept


def _write(file: Path, kept: _Kept) -> None:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".part")
    with draft.open("w", encoding="utf-8") as stream:
        stream.write(kept.model_dump_json())
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
