"""What the page carries for its scripts: compressed, so that the browser inflates only what it is asked to show."""

import hashlib
import zlib
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import orjson


@dataclass(frozen=True)
class Library:
    packed: str
    digest: str
    notice: str


def pack(content: Any) -> str:
    """JSON, deflated, in base64. static/data.js undoes it."""
    return _deflated(orjson.dumps(content, default=_listed))


@cache
def plotting_library() -> Library:
    """plotly.js, as the installed Plotly ships it. Importing the Python package would only cost time."""
    spec = find_spec("plotly")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("The report needs the package plotly.", name="plotly")
    script = Path(spec.origin).with_name("package_data").joinpath("plotly.min.js").read_bytes()
    banner = script[: script.index(b"*/")].decode().replace("*", "").strip("/ \r\n")
    licence = distribution("plotly").read_text("licenses/LICENSE.txt") or ""
    return Library(_deflated(script), digest(script), f"{banner}\n\n{licence}")


def digest(script: bytes) -> str:
    """How a Content-Security-Policy names a script."""
    return f"'sha256-{b64encode(hashlib.sha256(script).digest()).decode()}'"


def _deflated(content: bytes) -> str:
    # Higher levels take twice as long to save a twentieth.
    return b64encode(zlib.compress(content, 4)).decode()


def _listed(array: Any) -> Any:
    if not isinstance(array, np.ndarray | np.generic):
        raise TypeError(type(array))
    if array.dtype.kind != "M":
        return orjson.Fragment(orjson.dumps(array.copy(), option=orjson.OPT_SERIALIZE_NUMPY))
    # Times as steps of their common interval: mostly a single digit each.
    milliseconds = array.astype("datetime64[ms]").view(np.int64)
    steps = np.diff(milliseconds, prepend=milliseconds[:1])
    interval = int(np.gcd.reduce(steps)) or 1
    return {"since": milliseconds[:1].tolist(), "interval": interval, "steps": steps // interval}
