"""flags.csv, which is written after every check. Parts that have not changed are copied from the last one."""

from contextlib import ExitStack
from pathlib import Path
from shutil import copyfileobj

from truegauge.archive.editions import edition, editions_of, in_parts, recall, remember, sizes_of
from truegauge.archive.export import flags_query, replacing, write_table
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive

CHUNK = 1 << 20  # bytes


def write_flags(archive: Archive, kind: Kind, path: Path, zone: str) -> None:
    editions, earlier, spans = editions_of(archive, kind), recall(path), {}
    scratch = path.with_name(f".{path.stem}.rows.csv")
    with replacing(archive, path) as draft, draft.open("wb") as new, ExitStack() as stack:
        stack.callback(scratch.unlink, missing_ok=True)

        def add_rows(names: list[str], *, header: bool = False) -> None:
            write_table(archive, flags_query(archive, kind, Scope(names)), scratch, zone)
            with scratch.open("rb") as rows:
                if not header:
                    rows.readline()
                copyfileobj(rows, new, CHUNK)

        add_rows([], header=True)
        for names in in_parts(sizes_of(archive, kind)):
            part, start = edition(zone, [editions[name] for name in names]), new.tell()
            if part in earlier:
                first, stop = earlier[part]
                with path.open("rb") as old:
                    old.seek(first)
                    new.writelines(old.read(min(CHUNK, stop - at)) for at in range(first, stop, CHUNK))
            else:
                add_rows(names)
            spans[part] = start, new.tell()
    remember(path, spans)
