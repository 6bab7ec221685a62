"""Folders to the tables in them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from truegauge.detectors.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".pq")
OWN_OUTPUTS = ("flags.csv", "events.csv")
NOT_TABLES = ("readme", "license", "licence")


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each file once, in the order given. A folder stands for the tables in and under it, sorted by name."""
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


def _is_table(path: Path) -> bool:
    """Not hidden, not the lock file of an open workbook, and not one of our outputs."""
    name = path.name.lower()
    if name.startswith((".", "~$")) or name in OWN_OUTPUTS or path.stem.lower() in NOT_TABLES:
        return False
    return name.removesuffix(".gz").endswith(SUFFIXES)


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
