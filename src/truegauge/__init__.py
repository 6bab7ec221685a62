"""Find gross errors in dam monitoring archives and light buoy positions, and keep real movement."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from truegauge.api import check_buoys, check_dam
    from truegauge.detectors.errors import InputError
    from truegauge.opened import open
    from truegauge.readers.roles import read
    from truegauge.results import BuoyResult, DamResult

__all__ = ["BuoyResult", "DamResult", "InputError", "check_buoys", "check_dam", "open", "read"]

# Loaded on first use, so that `import truegauge` and `--help` pay for neither pandas nor numba.
_HOMES = {
    "BuoyResult": "results",
    "DamResult": "results",
    "InputError": "detectors.errors",
    "check_buoys": "api",
    "check_dam": "api",
    "open": "opened",
    "read": "readers.roles",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'truegauge' has no attribute {name!r}")
    return getattr(import_module(f"truegauge.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
