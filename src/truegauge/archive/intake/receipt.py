"""The account of one file."""

from dataclasses import dataclass, field


@dataclass
class Receipt:
    """What became of a file's rows."""

    role: str
    readings: int = 0
    added: int = 0
    repeated: int = 0
    superseded: int = 0
    set_aside: int = 0
    moved: int = 0
    """Of the superseded readings, those that go on under another name or time."""
    withdrawn: int = 0
    """Rows that a standing withdrawal covers."""
    renamed: dict[str, str] = field(default_factory=dict)
    held: str | None = None
    """Why nothing was taken in, if a person must confirm the file first."""
