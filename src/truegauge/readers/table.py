"""What a reader gives back: the tidy rows, the rows that it set aside, and how it read the file."""

from dataclasses import dataclass, field

import pandas as pd

# Rises whenever the same bytes and options give other rows, so that an archive knows to read its files again.
READERS_VERSION = 2
# Any other column of a table of fixes is telemetry.
NOT_TELEMETRY = (
    *("buoy", "time", "lat", "lon", "wind_speed", "wave_height", "source", "mmsi", "off_position"),
    *("sheet", "line", "text", "other_time"),
)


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
    unfinished_line: int | None = None  # the last line, if it has no line end and so may be cut short
    zone: str = ""  # as stated in or above the headings


@dataclass(frozen=True)
class Layout:
    """How a file was read."""

    format: str
    sheets: tuple[SheetLayout, ...] = ()
    named: bool = True  # False where a point or buoy is named after the file
    ignored: dict[str, str] = field(default_factory=dict)  # column or sheet -> why it was not read
    logger: str = ""  # the one logger or site that its readings are from, where the points' names do not say
    notes: tuple[str, ...] = ()  # what the user should know of how it was read, as sentences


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
