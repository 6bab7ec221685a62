"""Timing a call, a peer or a whole process, and printing the result."""

import os
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import psutil
from peers import ABSENT, OUT_OF_MEMORY

T = TypeVar("T")

HERE = Path(__file__).resolve().parent


class Unavailable(Exception):
    """A peer is absent, or ran out of memory."""


class Process(NamedTuple):
    seconds: float
    cores: float  # CPU time over elapsed time
    gigabytes: float  # the peak resident memory of the process and its children together
    printed: str

    @property
    def use(self) -> str:
        return f"{self.gigabytes:.2f} GB, {self.cores:.1f} cores"


@dataclass
class Bench:
    """One run: its scale, its scratch folder, and the tally of its targets."""

    quick: bool
    peers_python: str
    folder: Path
    tally: Counter[str] = field(default_factory=Counter)

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def row(self, work: str, seconds: float | None, accuracy: str = "", note: str = "") -> None:
        took = "–" if seconds is None else f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
        print(f"| {work} | {took} | {accuracy} | {note} |", flush=True)

    def target(self, what: str, figure: float | None, *, least: float = 0, most: float = np.inf) -> str:
        """Tally a figure against its target, and word it."""
        outcome = "not measured" if figure is None else "met" if least <= figure <= most else "MISSED"
        self.tally[outcome] += 1
        return f"{what.format(shown(figure))} (target {f'≥ {least:g}' if least else f'≤ {most:g}'}: {outcome})"

    def require(self, what: str, holds: bool) -> str:
        self.tally["met" if holds else "MISSED"] += 1
        return what if holds else f"MISSED: {what}"

    def peer(self, name: str, table: pd.DataFrame, repeats: int = 3) -> tuple[float, np.ndarray]:
        """The seconds that a function of peers.py takes, warm, and the rows that it rejects."""
        source, target = self.folder / "peer.parquet", self.folder / "peer.npz"
        table.drop(columns="truth").to_parquet(source)
        command = [self.peers_python, HERE / "peers.py", name, source, target, str(repeats)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode in (ABSENT, OUT_OF_MEMORY):
            raise Unavailable("not installed; see --peers" if done.returncode == ABSENT else "ran out of memory")
        if done.returncode:
            raise RuntimeError(f"The peer {name} failed:\n{done.stderr}")
        with np.load(target) as found:
            return float(found["seconds"]), found["rejected"]

    def python(self, *arguments: object, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Process:
        """Run this Python to its end."""
        command, peak, ended = [sys.executable, *map(str, arguments)], [0], Event()
        cpu, start = _cpu_of_children(), time.perf_counter()
        with psutil.Popen(
            command,
            cwd=cwd or self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            watcher = Thread(target=_watch_memory, args=(process, peak, ended), daemon=True)
            watcher.start()
            printed = process.communicate()[0]
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}:\n{printed[-2000:]}")
        return Process(seconds, (_cpu_of_children() - cpu) / seconds, peak[0] / 1e9, printed)

    def truegauge(self, *arguments: object, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Process:
        return self.python("-m", "truegauge", *arguments, cwd=cwd, env=env)


def shown(figure: float | None) -> str:
    return "?" if figure is None else f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"


def fastest(call: Callable[[], T], repeats: int) -> tuple[float, T]:
    """The least time of several calls, and their result. Other work on the machine only ever adds time."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def accuracy(truth: pd.Series, rejected: np.ndarray | pd.Series) -> str:
    """F1 on the gross errors, and how many readings of real movement were rejected."""
    error, rejected = truth.str.startswith("error").to_numpy(bool), np.asarray(rejected)
    moving = truth.isin(["step", "movement", "adrift", "dragged", "relocated"]).to_numpy()
    f1 = 2 * (error & rejected).sum() / max(error.sum() + rejected.sum(), 1)
    return f"F1 {f1:.3f}, movement rejected {(moving & rejected).sum()}"


def _cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _watch_memory(process: psutil.Process, peak: list[int], ended: Event) -> None:
    while not ended.wait(0.1):
        with suppress(psutil.Error):  # a child may end between the listing and the look
            peak[0] = max(peak[0], sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
