"""What a reader gives back: the tidy rows, the rows that it set aside, and how it read the file."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class SheetLayout:
    """How one sheet, or a whole text file, was read."""

    sheet: str
    shape: str  # "long" or "wide"
    header_rows: tuple[int, ...]
    columns: dict[str, str]  # role -> heading
    found: dict[str, str] = field(default_factory=dict)  # option -> the value that the cells showed
    partial: bool = False  # only the start was read, for a preview
    local: bool = False  # some times had no zone of their own, and took that of the options


@dataclass(frozen=True)
class Layout:
    """How a file was read."""

    format: str
    sheets: tuple[SheetLayout, ...] = ()
    named: bool = True  # False where a point or buoy is named after the file
    ignored: dict[str, str] = field(default_factory=dict)  # column or sheet -> why it was not read


@dataclass(frozen=True)
class Table:
    """A file's content.

    Attributes:
        rows: The tidy table, with each row's `sheet`, its `line`, and its `text` where that was not a plain number.
        set_aside: `sheet`, `line`, `reason` and `text` of each row under the header that holds something and gave no
            reading.
    """

    rows: pd.DataFrame
    set_aside: pd.DataFrame
    layout: Layout
