"""Tables out of the archive, as CSV, Parquet or Excel. A file appears whole or not at all."""

from truegauge.archive.export.files import FileInUse, replacing, require_writable
from truegauge.archive.export.flags_file import note_written, write_flags
from truegauge.archive.export.queries import events_query, flags_query, in_order
from truegauge.archive.export.tables import write_table
from truegauge.archive.export.wide import write_wide

__all__ = [
    "FileInUse",
    "events_query",
    "flags_query",
    "in_order",
    "note_written",
    "replacing",
    "require_writable",
    "write_flags",
    "write_table",
    "write_wide",
]
