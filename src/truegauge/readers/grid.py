"""A sheet under its headings: finds columns by role, reads them, and keeps the account of rows set aside."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.detectors.quantities import load_named
from truegauge.readers import headings
from truegauge.readers.header import find_header
from truegauge.readers.numbers import PLACEHOLDER, Numbers, looks_like_number, read_numbers, shown_mark
from truegauge.readers.options import ReadOptions
from truegauge.readers.ragged import ragged_rows
from truegauge.readers.sheet import Cells, NoTableError, Sheet, SheetError, blanked
from truegauge.readers.table import SheetLayout
from truegauge.readers.texts import as_text, categories_of, repeated, tidy_name
from truegauge.readers.units import tidy_unit, unit_in

SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|mean|average|max(imum)?|min(imum)?|[合总小]计|平均值?|最[大小]值|变幅", re.IGNORECASE
)

NO_ROWS = pd.DataFrame(columns=["sheet", "line", "reason", "text"], dtype="str").astype(
    {"sheet": "category", "line": int}
)


class Grid:
    def __init__(self, sheet: Sheet, options: ReadOptions, roles: Sequence[str], stem: str, tab: str = "") -> None:
        """`stem` is the file's name, and `tab` that of a sheet which is named after its point or buoy."""
        header = find_header(sheet, options, roles)
        self.options, self.header, self.facts = options, header, header.facts
        own = self.facts.name if self.facts.serial or not tab else tab
        self.logger = self.facts.logger or self.facts.name
        given = (options.name or "").replace("{file}", stem).replace("{logger}", self.logger or stem)
        self.owner = tidy_name(given or own or stem)  # the point or buoy of rows that name none
        self.owner_is_stem = not (given or own)
        self.body = sheet.part(slice(header.size, None))
        self.headings = [" ".join(parts) for parts in header.parts]
        self.shape = "long"
        self.used: dict[str, list[int]] = {}
        self.ignored: dict[int, str] = {}
        self.found: dict[str, str] = {}
        self.notes: list[str] = []
        self.local = False
        self.stated_zone = ""
        self.other_times: np.ndarray | None = None
        self.uses_owner = False
        self._samples: dict[int, list[str]] = {}
        self._reasons = [""]
        self._reason_of_row = np.zeros(len(self.body), np.int8)
        if not len(self.body):
            raise self.no_table("there are headings but no rows under them. Export it again.")
        if sheet.widths is not None:
            widths = sheet.widths[header.size :]
            headed = sheet.widths[: header.size][np.isin(sheet.lines[: header.size], header.lines)]
            width = len(self.facts.headings) or int(headed.max() if len(headed) else np.median(widths))
            self.ignored |= dict.fromkeys(range(width, len(self.headings)), "")
            for rows, reason in ragged_rows(self.body, widths, width, series="time" in roles):
                self.set_aside(rows, reason)

    def __len__(self) -> int:
        return len(self.body)

    # Columns

    def find(self, role: str) -> list[int]:
        """The free columns that have a usual name for the role, the most usual first."""
        ranks = {
            column: [
                rank for text in (self.headings[column], *parts) if (rank := headings.rank(text, role)) is not None
            ]
            for column in self.free()
            for parts in [self.header.parts[column][-1:] if role == "time" else self.header.parts[column]]
        }
        return sorted((column for column in ranks if ranks[column]), key=lambda column: min(ranks[column]))

    def columns_headed(self, role: str) -> list[int]:
        """As `find`, but also among the columns that already have a role."""
        return [column for column, heading in enumerate(self.headings) if headings.is_a(heading, role)]

    def mapped(self, role: str) -> list[int]:
        """The columns that the user gave the role."""
        return self._mapped.get(role, [])

    def take(self, role: str) -> int | None:
        """The one column of a role, if there is any."""
        columns = self.used.get(role) or self.mapped(role) or self.find(role)
        if len(self.mapped(role)) > 1:
            raise SheetError(f"{role} cannot be joined from several columns. Give --map {role}=COLUMN.")
        same = [column for column in columns if self.headings[column] == self.headings[columns[0]]]
        if any(not self.cells(column).equals(self.cells(same[0])) for column in same[1:]):
            choice = " or ".join(f"--map {role}=#{column + 1}" for column in same)
            raise self.error(f"{len(same)} columns are headed {self.headings[same[0]]!r}. Give {choice}.")
        return self.use(role, columns[:1])[0] if columns else None

    def require(self, role: str) -> int:
        column = self.take(role)
        if column is None:
            raise self.lacks(role)
        return column

    def use(self, role: str, columns: list[int]) -> list[int]:
        self.used[role] = columns
        return columns

    def free(self) -> list[int]:
        taken = {column for columns in (*self.used.values(), *self._mapped.values()) for column in columns}
        return [column for column in range(len(self.headings)) if column not in taken and column not in self.ignored]

    def label(self, column: int) -> str:
        return self.headings[column] or f"#{column + 1}"

    def described(self, column: int) -> str:
        """The heading with the unit from the row below it."""
        return f"{self.headings[column]} {self.header.units[column]}"

    def unit(self, column: int) -> str:
        """From the row of units, the heading, the lines above it, or the cells."""
        heading, facts = self.headings[column], self.facts
        stated = tidy_unit(
            re.sub(r"^%.+", "", self.header.units[column]) or facts.channel_units.get(heading, "")
        ) or unit_in(heading)
        stated = stated or next((tidy_unit(part) for part in self.header.parts[column] if headings.is_unit(part)), "")
        after_numbers = [found[1] for cell in self.sample(column)[:5] if (found := re.search(r"\d ?([^\d.,]+)$", cell))]
        if not stated and len(after_numbers) > 2:
            return unit_in(f"({after_numbers[0]})")
        return stated or (
            "" if load_named(heading) or set(facts.channel_units) & set(self.headings) else tidy_unit(facts.unit)
        )

    def unit_words(self, column: int) -> set[str]:
        """The words among which a column's unit is: of its heading, and after the number in its cells."""
        after_numbers = re.findall(r"(?m)\d ?([^\d\n]+)$", "\n".join(self.sample(column)))[:1]
        return headings.unit_words(" ".join([self.described(column), *after_numbers]))

    def error(self, message: str) -> SheetError:
        return SheetError(message, self.header.line)

    def no_table(self, message: str) -> NoTableError:
        return NoTableError(message, self.header.line)

    def lacks(self, role: str) -> NoTableError:
        return self.no_table(f"found no {role} column among: {self._listed}. Name it with --map {role}=COLUMN.")

    @property
    def _listed(self) -> str:
        return ", ".join(
            filter(None, self.headings) if any(self.headings) else map(self.label, range(len(self.headings)))
        )[:300]

    @cached_property
    def _mapped(self) -> dict[str, list[int]]:
        mapped = {}
        for role, text in self.options.map.items():
            parts = [text] if self._column_headed(text) is not None else text.split("+")
            columns = [self._column_headed(part) for part in parts]
            if None in columns:
                problem = f"--map {role}={text}: no column is headed {parts[columns.index(None)].strip()!r}"
                raise self.no_table(f"{problem}. The headings are: {self._listed}.")
            mapped[role] = [column for column in columns if column is not None]
        return mapped

    def _column_headed(self, text: str) -> int | None:
        text = " ".join(text.split())
        if text not in self.headings and re.fullmatch(r"#[1-9]\d*", text):
            return int(text[1:]) - 1 if int(text[1:]) <= len(self.headings) else None
        bare = headings.squeezed(text)
        for same in (text.__eq__, lambda h: headings.squeezed(h) == bare, lambda h: bare in headings.keys(h)):
            columns = [column for column, heading in enumerate(self.headings) if heading and same(heading)]
            if len(columns) > 1:
                raise self.error(f"{text!r} could be column {' or '.join(f'#{n + 1}' for n in columns)}. Map one.")
            if columns:
                return columns[0]
        return None

    # Cells

    def cells(self, column: int) -> Cells:
        return self.body.columns[column]

    def labels(self, column: int) -> Cells:
        return self.body.labels(column)

    def sample(self, column: int) -> list[str]:
        """Some cells that are not blank, from all over the column."""
        if column not in self._samples:
            cells = self.cells(column).drop_null()
            rows = (at * (len(cells) - 1) // 199 for at in range(200))
            self._samples[column] = cells.to_pylist() if len(cells) <= 200 else [cells[row].as_py() for row in rows]
        return self._samples[column]

    def is_numeric(self, column: int) -> bool:
        words = [cell for cell in self.sample(column) if not looks_like_number(cell)]
        return len(self.sample(column)) - len(words) > sum(not re.match(PLACEHOLDER, cell) for cell in words)

    def numbers(self, column: int, *, thousands: bool = True) -> Numbers:
        """Of the rows kept so far: a total in the footer has no say in the decimal mark."""
        cells = self.cells(column) if len(self._reasons) == 1 else blanked(self.cells(column), ~self.kept)
        if not thousands and any("," in cell for cell in self.sample(column)):
            cells = pc.replace_substring(cells, ",", ".")
            return read_numbers(cells, self.body, given="point", shown=None)
        numbers = read_numbers(cells, self.body, given=self.options.decimal, shown=self._shown_mark)
        if self._shown_mark == "comma" and not self.options.decimal:
            self.found["decimal"] = "comma"
        return numbers

    @cached_property
    def _shown_mark(self) -> str | None:
        return shown_mark(self.body)

    def name_columns(self, role: str) -> list[int]:
        """The columns that name each row. A name wins over a number, if it tells as many apart."""
        if self.mapped(role):
            return self.use(role, self.mapped(role))
        columns = [column for column in self.find(role) if not self.holds_other_numbers(column)]
        if self.options.name or not any(headings.squeezed(self.headings[column]) == role for column in columns):
            columns = [column for column in columns if self.cells(column).null_count < len(self)]
        if len(columns) > 1 and self.is_numeric(columns[0]):
            variety = {column: pc.count_distinct(self.cells(column)).as_py() for column in columns}
            names = [column for column in columns if not self.is_numeric(column)]
            columns = [column for column in names if variety[column] >= variety[columns[0]]] or columns
        return self.use(role, columns[:1]) if columns else []

    def holds_other_numbers(self, column: int) -> bool:
        """A column `id` may number the rows, and one headed `piezometer` may hold its readings."""
        is_id = headings.squeezed(self.headings[column]) in ("id", "编号")
        if "time" not in self.used or not (self.is_numeric(column) or (is_id and len(self.find("name")) > 1)):
            return False
        variety = pc.count_distinct(self.cells(column)).as_py() / len(self)
        if is_id:
            return variety > 0.9 and pc.count_distinct(self.cells(self.used["time"][0])).as_py() > 1
        if headings.squeezed(self.headings[column]) in ("point", "buoy") or self.find("value") or self.find("lat"):
            return False
        one_row_a_time = pc.count_distinct(self.cells(self.used["time"][0])).as_py() > 0.9 * len(self)
        return (variety > 0.1 or one_row_a_time) and any(
            looks_like_number(cell) and not cell.isdigit() for cell in self.sample(column)
        )

    def names(self, columns: list[int]) -> pd.Categorical:
        """Each row's name, joined from these columns; rows with none are set aside."""
        if not columns:
            self.uses_owner = True
            return repeated(self.owner, len(self))
        cells = self.labels(columns[0])
        for column in columns[1:]:
            cells = pc.coalesce(pc.binary_join_element_wise(cells, self.labels(column), " "), cells)
        names = categories_of(cells)
        nameless = (names.codes < 0) & self.kept
        if nameless.sum() > max(self.kept.sum() / 2, 1):
            problem = f"most rows have no name under {self.label(columns[0])!r}"
            raise SheetError(f"{problem}. Fill it in on every row.", self.body.lines[nameless.argmax()])
        self.set_aside(nameless, "no name")
        return names

    def select(self, names: pd.Categorical) -> None:
        """Set aside the rows that --only leaves out, and totals that stand in the column of names."""
        summary = np.array([bool(SUMMARY.fullmatch(name)) for name in names.categories], bool)
        if summary.any():
            summary &= np.bincount(names.codes[self.kept], minlength=len(summary)) == 1
        unwanted = np.array([not self.wants(name) for name in names.categories])
        for chosen, reason in ((summary, "a summary row"), (unwanted, "left out by --only")):
            if chosen.any():
                self.set_aside(chosen[names.codes], reason)

    def wants(self, name: str) -> bool:
        only = self.options.only
        return not only or any(name == pattern or fnmatchcase(name.casefold(), pattern.casefold()) for pattern in only)

    # Rows

    @property
    def kept(self) -> np.ndarray:
        return self._reason_of_row == 0

    def set_aside(self, rows: np.ndarray, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        if rows.any():
            self._reason_of_row[rows & self.kept] = len(self._reasons)
            self._reasons.append(reason)

    def rows_set_aside(self) -> pd.DataFrame:
        aside = ~self.kept
        if not (aside.any() or self.body.aside):
            return NO_ROWS.copy(deep=False)
        rows = self.body.where(aside)
        lines, reasons, texts = zip(*self.body.aside, strict=True) if self.body.aside else ((), (), ())
        known = pa.array(self._reasons).take(self._reason_of_row[aside])
        return pd.DataFrame(
            {
                **self.places(np.append(rows.lines, np.array(lines, int))),
                "reason": as_text(pa.chunked_array([known, reasons], pa.string())),
                "text": as_text(pa.chunked_array([*rows.row_texts().chunks, texts], pa.string())),
            }
        )

    def places(self, lines: np.ndarray) -> dict[str, object]:
        return {"sheet": repeated(self.body.name, len(lines)), "line": lines}

    def frame(self, columns: Mapping[str, Any], text: Cells | None = None) -> pd.DataFrame:
        """The kept rows of these columns, with where each came from."""
        kept = self.kept
        rows = slice(None) if kept.all() else kept
        lines = self.body.lines[rows]
        text = pa.nulls(len(lines), pa.large_string()) if text is None else text.filter(kept)
        chosen = {name: column[rows] for name, column in columns.items()}
        return pd.DataFrame({**chosen, **self.places(lines), "text": as_text(text), **self.doubts(rows)}, copy=False)

    def doubts(self, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
        return {} if self.other_times is None else {"other_time": self.other_times[rows]}

    def unusual_text(self, column: int, unusual: np.ndarray) -> Cells | None:
        return blanked(self.cells(column), ~unusual) if unusual.any() else None

    def layout(self) -> SheetLayout:
        columns = {role: "+".join(map(self.label, columns)) for role, columns in self.used.items() if role != "points"}
        body = self.body
        unfinished = int(body.lines[-1]) if body.unfinished else None
        return SheetLayout(
            body.name,
            self.shape,
            self.header.lines,
            columns,
            self.found,
            body.partial,
            self.local,
            unfinished,
            self.stated_zone,
        )

    def columns_ignored(self) -> dict[str, str]:
        unread = dict.fromkeys(self.free(), "not needed") | self.ignored
        held = (column for column in sorted(unread) if self.cells(column).null_count < len(self))
        return {self.label(column): unread[column] for column in held if unread[column]}
