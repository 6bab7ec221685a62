"""Opening an archive: one writer at a time, of a format that this release knows."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from truegauge.detectors.errors import InputError, RunError

log = logging.getLogger(__name__)

# Migration N takes format N - 1 to format N. It is a folder of scripts, run in order of name.
# A released one is never edited.
MIGRATIONS = [
    sorted(folder.iterdir(), key=attrgetter("name"))
    for folder in sorted(files("truegauge.archive").joinpath("migrations").iterdir(), key=attrgetter("name"))
]
# Users' older clients can open this storage version. Small blocks keep a small site's many tables small.
NEW_FILE = "STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 65536"
SESSION = "USE archive; SET TimeZone = 'UTC'; SET enable_progress_bar = false"
CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,  # nothing reaches the network
    "memory_limit": "1000MB",  # larger sorts and joins spill to disk
}


class _Lent:
    """A table that can be taken back. DuckDB keeps whatever was registered until the transaction ends.

    It cannot tell the size of such a table, and would plan a join with it badly.
    """

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __arrow_c_schema__(self) -> object:
        return self.table.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)


class Archive:
    """An open archive, for use from one thread."""

    def __init__(self, path: Path, connection: duckdb.DuckDBPyConnection) -> None:
        self.path = path
        self.connection = connection
        self.folder = path.resolve().parent
        self._in_transaction = False

    @property
    def site_name(self) -> str:
        return self.folder.name if self.path.stem == "archive" else self.path.stem

    @property
    def format_version(self) -> int:
        return int(self.value("SELECT max(format_version) FROM truegauge"))

    def execute(self, sql: str, **parameters: Any) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, parameters)

    def rows(self, sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
        """The whole answer: DuckDB does nothing else on a connection while part of one is unread."""
        return self.execute(sql, **parameters).fetchall()

    def row(self, sql: str, **parameters: Any) -> tuple[Any, ...] | None:
        return next(iter(self.rows(sql, **parameters)), None)

    def value(self, sql: str, **parameters: Any) -> Any:
        """The first cell of the answer, or None if it has no rows."""
        return next(iter(self.column(sql, **parameters)), None)

    def column(self, sql: str, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **parameters)]

    def frame(self, sql: str, **parameters: Any) -> pd.DataFrame:
        """The answer as a tidy table: text is categorical, and times are naive UTC."""
        table = self.connection.sql(sql, params=parameters or None).to_arrow_table()
        return _with_zone(table, None).to_pandas(strings_to_categorical=True, self_destruct=True, split_blocks=True)

    @contextmanager
    def holding(self, name: str, frame: pd.DataFrame) -> Iterator[None]:
        """Let SQL read a tidy table under this name, with NaN as NULL."""
        self.connection.register(name, _as_arrow(frame))
        yield
        self.connection.unregister(name)
        pa.default_memory_pool().release_unused()

    def insert(self, table: str, frame: pd.DataFrame, where: str = "true", /, **constants: Any) -> None:
        """Append the rows that meet a condition by column name, each with the given constants."""
        extra = "".join(f', ${column} AS "{column}"' for column in constants)
        self.connection.register("appended", lent := _Lent(_as_arrow(frame)))
        self.execute(f"INSERT INTO {table} BY NAME SELECT * {extra} FROM appended WHERE {where}", **constants)
        self.connection.unregister("appended")
        del lent.table
        pa.default_memory_pool().release_unused()

    def record(self, table: str, **row: Any) -> None:
        self.execute(f"INSERT INTO {table} BY NAME SELECT " + ", ".join(f'${key} AS "{key}"' for key in row), **row)

    @contextmanager
    def for_another_thread(self) -> Iterator["Archive"]:
        """The same archive on a connection of its own, which sees what has been committed."""
        with self.connection.cursor() as cursor:
            cursor.execute(SESSION)
            yield Archive(self.path, cursor)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block or nothing. Within another transaction, it is a part of that one."""
        if self._in_transaction:
            yield
            return
        self.connection.begin()
        self._in_transaction = True
        try:
            yield
        except BaseException:
            self.connection.interrupt()  # after Ctrl-C, DuckDB would go on with the query
            with suppress(duckdb.Error):  # a fatal fault has rolled it back already, and is the one to report
                self.connection.rollback()
            raise
        finally:
            self._in_transaction = False
        self.connection.commit()


@contextmanager
def open_archive(
    path: Path, *, write: bool = False, create: bool = False, migrate: bool = True, wait: float = 600
) -> Iterator[Archive]:
    """Open an archive, waiting up to `wait` seconds for another program to let go of it.

    One of an earlier format is brought to the current one, unless `migrate` is false.
    """
    if not (create or path.is_file()):
        raise InputError(
            f"{path}: there is no archive here. Name one with --archive, or make one with `dam` or `buoy`."
        )
    started, told = time.monotonic(), False
    # DuckDB's own lock neither covers a file that is not there yet nor parts two runs in one process.
    lock = _lock_of(path)
    with ExitStack() as stack:
        stack.callback(lock.release, force=True)
        while True:
            try:
                if write:  # kept while waiting for readers, which can then see that they should stand back
                    lock.acquire()
                archive = _take(stack, path, write, migrate)
                break
            except Timeout:
                pass
            except duckdb.IOException as error:
                if not any(sign in str(error) for sign in ("set lock", "another process", "already open")):
                    raise
            if time.monotonic() - started >= wait:
                raise RunError(f"{path} is still in use by another program after {wait:g} s. Nothing was changed.")
            if not told:
                log.warning("%s is in use by another program; waiting up to %g s for it.", path, wait)
                told = True
            time.sleep(0.2)
        yield archive


def is_being_written(path: Path) -> bool:
    """Whether a run has the archive, or is waiting for its readers to let go of it."""
    try:
        with _lock_of(path):
            return False
    except Timeout:
        return True
    except OSError:  # nobody can write in this folder
        return False


def _lock_of(path: Path) -> FileLock:
    return FileLock(f"{path}.lock", timeout=0)


def _take(stack: ExitStack, path: Path, write: bool, migrate: bool) -> Archive:
    if write and not path.exists():
        _create(path)
    version = _format_version(path)
    if migrate and version < len(MIGRATIONS):
        with _connect(path, write=True) as archive:
            _migrate(archive, version)
    return stack.enter_context(_connect(path, write=write))


@contextmanager
def _connect(path: Path, *, write: bool) -> Iterator[Archive]:
    with duckdb.connect(config=CONFIG) as connection:
        # Attached under a fixed name: a file called `main` or `temp` would clash with DuckDB's own catalogues.
        location = quoted(str(path))
        layout = "" if path.exists() else f", {NEW_FILE}"
        connection.execute(f"ATTACH {location} AS archive (TYPE duckdb, READ_ONLY {not write}{layout})")
        connection.execute(SESSION)
        connection.execute("SET temp_directory = $folder", {"folder": f"{path}.tmp"})
        try:
            yield Archive(path, connection)
        finally:
            connection.interrupt()


def _create(path: Path) -> None:
    # Built aside and moved in, so that a crash never leaves half a file under the archive's name.
    draft = path.with_name(f"{path.name}.new")
    for stale in (draft, Path(f"{draft}.wal"), Path(f"{path}.wal")):
        stale.unlink(missing_ok=True)
    with _connect(draft, write=True) as archive:
        _migrate(archive, 0)
        archive.execute("CHECKPOINT archive")
    draft.replace(path)


def _format_version(path: Path) -> int:
    foreign = InputError(f"{path} is not a truegauge archive, and was left as it is. Name another with --archive.")
    try:
        with _connect(path, write=False) as archive:
            version = archive.format_version
    except duckdb.CatalogException:
        raise foreign from None
    except duckdb.IOException as error:
        if "not a valid DuckDB" in str(error):
            raise foreign from None
        raise
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has format {version}, from a newer release; this one reads up to format {len(MIGRATIONS)}. "
            "It was left as it is. Upgrade truegauge."
        )
    return version


def _migrate(archive: Archive, version: int) -> None:
    with archive.transaction():
        for script in chain(*MIGRATIONS[version:]):
            archive.execute(script.read_text(encoding="utf-8"))
        if version:
            from truegauge.archive.matters import rebuild  # it builds on this module

            rebuild(archive)
        archive.execute("DELETE FROM truegauge")
        archive.record("truegauge", format_version=len(MIGRATIONS))


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    return _with_zone(pa.Table.from_pandas(frame, preserve_index=False), "UTC")


def _with_zone(table: pa.Table, zone: str | None) -> pa.Table:
    """Relabel times, which are UTC on both sides. DuckDB's own cast goes through a calendar, row by row."""
    for position, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type):
            table = table.set_column(position, field.name, table.column(position).cast(pa.timestamp("us", zone)))
    return table


def quoted(text: str) -> str:
    """An SQL string literal, for the few places that take no parameter."""
    return "'" + text.replace("'", "''") + "'"
