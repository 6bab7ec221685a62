"""What lets a large output be written again in the time that its changed parts take."""

import hashlib
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from truegauge.archive.series import Kind
from truegauge.archive.store import Archive

# A part is fetched at once, which keeps memory flat. Each scans the archive, so there must not be too many.
PART_READINGS, MOST_PARTS = 250_000, 40


def editions_of(archive: Archive, kind: Kind) -> dict[str, str]:
    """For each point or buoy, in order of name, a word that changes whenever its flags or its stage tables may.

    It is made of moments and not of run numbers, which another archive would have too.
    """
    rows = archive.rows(
        """SELECT name, epoch_us(published), if(pending, (SELECT max(file_id) FROM files), NULL),
               (SELECT [count(*), epoch_us(max(decided))] FROM decisions d WHERE d.kind = s.kind AND d.name = s.name)
        FROM subjects s LEFT JOIN checks c ON c.kind = s.kind AND c.run_id = checked_in
        WHERE s.kind = $kind ORDER BY name""",
        kind=kind.kind,
    )
    release = version("truegauge")
    return {row[0]: edition(release, kind.kind, row) for row in rows}


def edition(*facts: object) -> str:
    return hashlib.sha256(orjson.dumps(facts, default=str)).hexdigest()


def in_parts(sizes: dict[str, int]) -> list[list[str]]:
    """Group names, in order, by their numbers of readings. A few more readings leave most groups as they were."""
    parts, before, each = defaultdict(list), 0, max(PART_READINGS, sum(sizes.values()) // MOST_PARTS)
    for name, size in sizes.items():
        parts[before // each].append(name)
        before += size
    return list(parts.values())


def sizes_of(archive: Archive, kind: Kind) -> dict[str, int]:
    """How many flags each point or buoy has, in order of name."""
    return dict(archive.rows(f"SELECT {kind.name}, count(*) FROM {kind.kind}_results GROUP BY ALL ORDER BY 1"))


def recall(output: Path) -> dict[str, Any]:
    """What was remembered of an output's parts, by edition; nothing if the output has been touched since."""
    try:
        stamp, parts = orjson.loads(_memory_of(output).read_bytes())
        return parts if stamp == _stamp(output) else {}
    except (OSError, ValueError):  # not there, or cut short by a crash
        return {}


def remember(output: Path, parts: dict[str, Any]) -> None:
    """Keep notes on an output's parts in a hidden file beside it, if it has several."""
    if len(parts) > 1:
        _memory_of(output).write_bytes(orjson.dumps([_stamp(output), parts], default=list))
    else:
        _memory_of(output).unlink(missing_ok=True)


def _memory_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.cache")


def _stamp(output: Path) -> list[int]:
    status = output.stat()
    return [status.st_size, status.st_mtime_ns]
