"""Folders to the raw files in them."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from truegauge.detectors.errors import InputError

SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq"),
    *(".mon", ".lev", ".xle", ".zrx", ".zrxp", ".rdb", ".drift", ".nmea", ".nm4", ".ais", ".nc"),
)
PARTIAL = (".filepart", ".part", ".partial", ".crdownload", ".download", ".tmp", ".temp", ".swp", "~")
OWN_OUTPUTS = ("flags.csv", "events.csv")
OWN_HEADINGS = ((b"flag", b"reason", b"explanation"), (b"kind", b"ongoing", b"explanation"))
NOT_TABLES = ("readme", "license", "licence")


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once, in the order given. A folder stands for the raw files in and under it, sorted by name."""
    files: dict[Path, Path] = {}
    for path in paths:
        try:
            found = list(_tables_under(path)) if path.is_dir() else [path]
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}.") from None
        if not found:
            raise InputError(f"{path}: this folder holds no file that ends in {', '.join(SUFFIXES)} or their .gz.")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def is_raw(path: Path) -> bool:
    """Not hidden, not the lock file of an open workbook, not still being copied, and not written by truegauge."""
    name = path.name.lower()
    if name.startswith((".", "~$")) or name.endswith(PARTIAL) or name in OWN_OUTPUTS:
        return False
    try:
        return not _is_export(path)
    except (OSError, KeyError, zipfile.BadZipFile):
        return True  # its reader will say what is wrong with it


def _is_export(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        with zipfile.ZipFile(path) as workbook, workbook.open("xl/workbook.xml") as sheets:
            return b'<sheet name="truegauge"' in sheets.read(2**16)
    if suffix not in (".csv", ".parquet"):
        return False
    with path.open("rb") as file:
        if suffix == ".csv":
            names: bytes | list[bytes] = file.readline(2**12).rstrip().split(b",")
        else:  # Parquet keeps its column names at the end
            file.seek(max(path.stat().st_size - 2**16, 0))
            names = file.read()
    return any(all(heading in names for heading in own) for own in OWN_HEADINGS)


def _is_table(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    if name.endswith(".log"):  # a receiver's log of AIS sentences, or any program's
        with path.open("rb") as file:
            return b"VDM," in file.read(2**14) and is_raw(path)
    return name.endswith(SUFFIXES) and path.stem.lower() not in NOT_TABLES and is_raw(path)


def _tables_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if _is_table(path):
                yield path
        elif not (path.name.startswith((".", "__MACOSX")) or path.is_symlink() or _holds_outputs(path)):
            yield from _tables_under(path)


def _holds_outputs(folder: Path) -> bool:
    """Exports and saved decisions gather there too, unless raw files share the folder with a site's settings."""
    return all((folder / name).exists() for name in OWN_OUTPUTS) and not (folder / "truegauge.toml").exists()
