"""What a user can say about a file, on the command line or in truegauge.toml."""

import codecs
import re
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, field_validator

# fmt: off
ROLES = (
    "point", "time", "zone", "value", "status",
    "buoy", "lat", "lon", "wind_speed", "wave_height", "source", "mmsi", "off_position",
    "line", "kind", "unit", "range_min", "range_max", "least_error", "action_min", "action_max", "reset",
    "other_names", "replaces", "retired", "same_as", "dry_level",
    "chain_length", "depth", "laid", "radius", "assigned_lat", "assigned_lon",
    "start", "end", "state",
)
# fmt: on

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)


def zone_of(text: str) -> tzinfo:
    """The time zone with this IANA name or fixed offset from UTC."""
    if text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(text):
        sign, hours, minutes = offset.groups()
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + (minutes or "0"))))
    try:
        return ZoneInfo(text)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{text!r} is no time zone; give a name like Asia/Shanghai or an offset like +08:00") from None


def _known_zone(text: str) -> str:
    zone_of(text)
    return text


Zone = Annotated[str, AfterValidator(_known_zone)]


def _as_several(given: Any) -> Any:
    return (given,) if isinstance(given, str | int) else given


_ONE_OR_MORE = BeforeValidator(_as_several)


class ReadOptions(BaseModel):
    """Settles what a file does not say for itself. Most files need none of these."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    map: dict[str, str] = Field(
        default_factory=dict,
        description="Which column plays which role, as ROLE=COLUMN. A+B joins columns, and #3 is the third column.",
    )
    name: str | None = Field(
        default=None,
        min_length=1,
        description="The point or buoy of a file with no name column. {file} and {logger} stand for its own.",
    )
    only: Annotated[tuple[str, ...], _ONE_OR_MORE] = Field(
        default=(), description="Read only the points or buoys whose names match this pattern, such as 'PZ*'."
    )
    sheet: Annotated[tuple[str, ...], _ONE_OR_MORE] = Field(
        default=(), description="Read only this sheet of a workbook; else every sheet that holds readings."
    )
    header_row: Annotated[tuple[PositiveInt, ...], _ONE_OR_MORE] = Field(
        default=(), description="The row of the headings, from 1. Give several to join them."
    )
    layout: Literal["long", "wide"] | None = Field(
        default=None, description="Whether a dam file has a row for each reading (long) or a column for each point."
    )
    encoding: str | None = Field(default=None, description="The encoding of a text file, such as gbk or cp1252.")
    delimiter: Literal["comma", "semicolon", "tab", "bar", "space"] | None = Field(
        default=None, description="What separates the cells of a text file."
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="The decimal mark, where a number such as 1,234 could be read both ways."
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year, where 03/04/2020 could be read both ways."
    )
    timezone: Zone = Field(
        default="UTC", description="The zone of times that give none: a name like Asia/Shanghai or an offset, +08:00."
    )
    override_zone: bool = Field(
        default=False, description="--timezone wins over a zone stated in or above the headings."
    )
    coordinates: Literal["degrees", "ddmm"] | None = Field(
        default=None, description="Whether positions are in decimal degrees or in degrees and minutes (ddmm.mmm)."
    )
    west: bool = Field(default=False, description="Longitudes without a sign or a hemisphere are west.")
    south: bool = Field(default=False, description="Latitudes without a sign or a hemisphere are south.")
    virtual_aids: bool = Field(default=False, description="Read the virtual aids of an AIS log too.")

    @property
    def zone(self) -> tzinfo:
        return zone_of(self.timezone)

    @field_validator("map")
    @classmethod
    def _known_roles(cls, columns: dict[str, str]) -> dict[str, str]:
        for role, column in columns.items():
            if role not in ROLES:
                raise ValueError(f"{role!r} is no role; the roles are {', '.join(ROLES)}")
            if not column.strip():
                raise ValueError(f"give {role} a column, as in {role}=COLUMN")
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            codecs.encode("", name or "utf-8").decode(name or "utf-8")
        except (LookupError, TypeError, AttributeError, ValueError):
            raise ValueError(f"{name!r} is no text encoding; try utf-8, gbk, big5, cp1252 or utf-16") from None
        return name
