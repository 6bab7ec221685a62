"""A site's truegauge.toml: its sources, registers, settings and schedule."""

import glob
import os
import tomllib
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
)

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.errors import InputError, explain
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.options import ReadOptions, Zone

SITE_FILE = "truegauge.toml"


def _beside_the_site_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


SitePath = Annotated[Path, AfterValidator(_beside_the_site_file)]


class Source(ReadOptions):
    """Files that are read in the same way."""

    files: str = Field(min_length=1, description="A file, a folder, or a pattern such as 'incoming/**/*.csv'.")

    def options(self, timezone: str) -> ReadOptions:
        """Its reading options, in the site's time zone unless it has its own."""
        return ReadOptions.model_validate(
            {"timezone": timezone} | self.model_dump(exclude={"files"}, exclude_unset=True)
        )

    def matches(self, folder: Path) -> list[Path]:
        pattern = os.path.expanduser(self.files)
        if (folder / pattern).exists():  # a name may hold brackets
            return [folder / pattern]
        return [folder / found for found in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]

    def is_there(self, folder: Path) -> bool:
        """Whether its file exists, or the folder in which its pattern looks."""
        pattern = Path(os.path.expanduser(self.files))
        fixed = takewhile(lambda part: glob.escape(part) == part, pattern.parts)
        return os.path.exists(folder / pattern) or os.path.exists(folder.joinpath(*fixed))


# A bare pattern stands for a source with no options.
AnySource = Annotated[Source, BeforeValidator(lambda given: {"files": given} if isinstance(given, str) else given)]
Sources = Annotated[
    tuple[AnySource, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str | dict) else given)
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Monitored(Section):
    sources: Sources = ()
    overdue_days: NonNegativeFloat | None = Field(
        default=None,
        le=36_500,
        description="The age of the newest reading at which the feed counts as dead; 0 for never. "
        "By default, three times the usual wait for new files.",
    )


class Dam(Monitored):
    loads: Sources = ()
    # Under an alias, as every class has a `register` method.
    points: AnySource | None = Field(default=None, alias="register")
    settings: DamSettings = DamSettings()

    @property
    def by_role(self) -> dict[str, tuple[Source, ...]]:
        return {"dam": self.sources, "loads": self.loads, "register": (self.points,) if self.points else ()}


class Fleet(Monitored):
    weather: Sources = ()
    moorings: AnySource | None = None
    service: AnySource | None = None
    open_meteo: OpenMeteoOptions | None = Field(default=None, description="Present only if weather is to be fetched.")
    settings: BuoySettings = BuoySettings()

    @property
    def by_role(self) -> dict[str, tuple[Source, ...]]:
        registers = {"moorings": self.moorings, "service": self.service}
        listed = {role: (source,) for role, source in registers.items() if source}
        return {"buoy": self.sources, "weather": self.weather, **listed}


class Schedule(Section):
    reprocess: str = Field(default="0 2 * * *", description="When `serve` reprocesses, as cron; '' for never.")
    report: str = Field(default="0 6 1 * *", description="When `serve` reports on the last month; '' for never.")


class Site(Section):
    """Everything about one dam, one fleet, or both."""

    model_config = ConfigDict(validate_default=True)

    archive: SitePath = Field(default=Path("archive.duckdb"), description="The DuckDB file.")
    out: SitePath = Field(default=Path("out"), description="The folder for flags.csv, events.csv and report.html.")
    timezone: Zone = Field(default="UTC", description="The zone of times without one, of outputs and of the schedule.")
    refresh_outputs: bool = Field(default=True, description="Whether reprocess and backfill write the outputs again.")
    wait: NonNegativeFloat = Field(default=600, description="Seconds to wait for an archive that is in use.")
    keep_runs: PositiveInt = Field(default=2, description="How many checks keep their stage tables.")
    dask_scheduler: str | None = Field(default=None, description="Compute on this Dask scheduler's workers.")
    dam: Dam = Dam()
    buoy: Fleet = Fleet()
    schedule: Schedule = Schedule()
    _file: Path | None = None

    @property
    def file(self) -> Path | None:
        """The truegauge.toml that it was read from."""
        return self._file

    @property
    def folder(self) -> Path | None:
        return self._file.parent.resolve() if self._file else None

    def as_logged(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    def section(self, kind: str) -> Dam | Fleet:
        return self.dam if kind == "dam" else self.buoy

    def changed(self, **changes: Any) -> Self:
        """A copy with those of the changes that are not None."""
        return self.model_copy(update={key: value for key, value in changes.items() if value is not None})

    def with_settings(self, kind: str, changes: dict[str, Any]) -> Self:
        section = self.section(kind)
        try:
            settings = section.settings.model_validate(section.settings.model_dump() | changes)
        except ValidationError as error:
            raise InputError(explain(error)) from None
        return self.changed(**{kind: section.model_copy(update={"settings": settings})})


def read_site(path: Path) -> Site:
    """Read a truegauge.toml. Paths in it are relative to its folder."""
    path = Path(os.path.abspath(path / SITE_FILE if path.is_dir() else path))
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        site = Site.model_validate(content, context={"folder": path.parent})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `truegauge init` writes a new one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Text goes in quotes, and a Windows path in 'single' ones.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    site._file = path
    return site


def locate(site: Path | None, archive: Path | None = None, out: Path | None = None) -> Site:
    """The site in a truegauge.toml, or else the one that an archive or its folder implies."""
    if site:
        return read_site(site).changed(archive=archive, out=out)
    if out:
        return Site(archive=archive or out / Site().archive, out=out)
    if archive:
        return Site(archive=archive, out=archive.parent)
    raise InputError(f"There is no {SITE_FILE} here. Name the results' folder with --out, or give --site or --archive.")
