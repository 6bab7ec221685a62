import pytest

from truegauge.archive.intake import withdrawal
from truegauge.archive.intake.batches import FileQueue
from truegauge.archive.intake.files import Files
from truegauge.archive.intake.origins import Hashes, Origin
from truegauge.archive.runs import logged_run
from truegauge.archive.store import open_archive
from truegauge.readers.options import ReadOptions


class Folder:
    """An archive, and files beside it that are written and taken in one at a time."""

    def __init__(self, archive):
        self.archive = archive

    def write(self, file, rows, header="point,time,value", end="\n"):
        path = self.archive.folder / file
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join([header, *rows]) + end)
        return path

    def take(self, file, rows, header="point,time,value", end="\n", **options):
        [receipt] = self.read(self.write(file, rows, header, end), **options) or [None]
        return receipt

    def read(self, *files, role="dam", confirmed=False, **options):
        paths = [self.archive.folder / file for file in files]
        origins = [Origin(role, path, Hashes().of(path), ReadOptions(**options)) for path in paths]
        queue = FileQueue(Files(self.archive).unread(origins))
        with logged_run(self.archive, "dam") as run_id:
            queue.take_in(self.archive, run_id, confirmed=confirmed)
        return [outcome.receipt for outcome in queue.outcomes]

    def move(self, file, to):
        (self.archive.folder / file).rename(self.archive.folder / to)

    def withdraw(self, file, **choice):
        with logged_run(self.archive, "withdraw") as run_id:
            path = self.archive.folder / file
            return withdrawal.withdraw(self.archive, run_id, [path], withdrawal.Choice(**choice), "ana", "wrong dam")

    def undo(self, file):
        with logged_run(self.archive, "withdraw") as run_id:
            return withdrawal.undo(self.archive, run_id, [self.archive.folder / file], "ana", "right after all")

    def by_id(self, where="true"):
        rows = self.archive.rows(f"SELECT reading_id, point, time, value FROM dam_readings WHERE {where}")
        return {
            at: f"{point},{time:%Y-%m-%d %H:%M},{'' if value is None else f'{value:g}'}"
            for at, point, time, value in rows
        }

    def current(self):
        return sorted(self.by_id("reading_id NOT IN (SELECT reading_id FROM superseded)").values())

    def successors(self):
        readings = self.by_id()
        return {readings[old]: readings[new] for old, new, _ in self.archive.rows("FROM successors")}


@pytest.fixture
def folder(tmp_path, empty_archive):
    (tmp_path / "archive.duckdb").write_bytes(empty_archive)
    with open_archive(tmp_path / "archive.duckdb", write=True) as archive:
        yield Folder(archive)
