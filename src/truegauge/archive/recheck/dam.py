"""A dam's blocks of time: judging again those whose readings or settings have changed, and then what lasts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from truegauge.archive import flag_counts, inputs
from truegauge.archive.inputs import DAY_OF_TIME, among, between
from truegauge.archive.matters.register import lives_in
from truegauge.archive.publication import Publication, Scope, digest, first_number, latest, recording_changes, rounded
from truegauge.archive.recheck.calendar import calendar_of
from truegauge.archive.series import DAM
from truegauge.archive.store import Archive
from truegauge.detectors import blocks
from truegauge.detectors.blocks import Block
from truegauge.detectors.dam import marks, pipeline
from truegauge.detectors.dam.context import Dam
from truegauge.detectors.dam.record import check_record
from truegauge.detectors.dam.series import checked_values
from truegauge.detectors.dam.tables import TABLES
from truegauge.detectors.stages import Runner


@dataclass(frozen=True)
class Work:
    """What a run does with one block. `content` stands for its window's readings; `fingerprint` adds all else."""

    block: Block
    content: str
    fingerprint: str
    kept: str | None
    """The fingerprint of the flags that the run leaves, or None if they come from more than one."""
    publish: bool
    """Whether its flags are replaced, as far as the scope goes."""
    summarise: bool
    """Whether its days and events are replaced, from which the whole record is judged."""

    @property
    def period(self) -> str:
        return between(self.block.start, self.block.stop)


def publish_dam(out: Publication, scope: Scope, run: Runner) -> None:
    archive = out.archive
    calendar, lives = calendar_of(archive, DAM.readings), lives_in(archive)
    dam = Dam.of(lives, inputs.load_context(archive, DAM), out.site.dam.settings, run)
    if scope.names is not None:
        scope = replace(scope, names=sorted({*scope.names, *map(lives.latest_name, scope.names)}))

    plan = _plan(out, calendar, dam, scope)
    replaced = f"({' OR '.join(['false', *(work.period for work in plan if work.publish)])}) AND {scope.holds('point')}"
    unchanged = [work.block.start for work in plan if not work.summarise]
    out.drop("block_events", f"NOT list_contains({unchanged}::INTEGER[], block)")
    out.drop("days", " OR ".join(["false", *(work.period for work in plan if work.summarise)]))
    with recording_changes(archive, out.run_id, DAM, replaced):
        out.drop("results", replaced)
        out.drop("unmarked", replaced)
        *earlier, last = plan
        for work in earlier:
            if work.publish or work.summarise:
                _judge(out, work, dam, scope)
        _store_stages(out, last, dam, scope)
        days = archive.frame("FROM dam_days ORDER BY point, time")
        events = archive.frame("SELECT * EXCLUDE block FROM dam_block_events ORDER BY block")
        witnesses = archive.frame(f"{latest(DAM, 'witnesses')} ORDER BY rowid")
        lasting = check_record(days, events, witnesses, dam)
        _mark(out, rounded(lasting.marks), scope, replaced)
    out.add_stages(lasting.tables)
    overlapping = scope.holds("point", "start", '"end"')
    out.drop("events", overlapping)
    out.add("events", lasting.events, overlapping)
    out.drop("blocks")
    rows = [(work.block.start, work.content, work.kept) for work in plan]
    out.add("blocks", pd.DataFrame(rows, columns=["block", "content", "fingerprint"]).astype({"fingerprint": "str"}))
    flag_counts.recount(archive, DAM)
    names = archive.column(f"SELECT DISTINCT name FROM {flag_counts.of(DAM)}")
    out.note_checked(dict.fromkeys(names, last.fingerprint), None)


def _plan(out: Publication, calendar: pd.DataFrame, dam: Dam, scope: Scope) -> list[Work]:
    stored = dict(out.archive.rows("SELECT content, fingerprint FROM dam_blocks"))
    digests, plan = calendar["digest"].to_numpy(), []
    for block in blocks.plan(calendar):
        windows = [
            digests[start:stop] for start, stop in zip(block.windows["first"], block.windows["last"], strict=True)
        ]
        content = digest(block.start, block.stop, dam.lives.main_names, dam.lives.joins, *windows)
        loads = [part for load in dam.loads_for(block) for part in (load.point.name, load.time, load.value)]
        fingerprint = out.fingerprint(content, dam.lives.register, *loads)
        stale = stored.get(content) != fingerprint
        # A backfill is an order to check again, so it does not ask whether anything has changed.
        publish = scope.touches(block.start, block.stop) and (stale or scope != Scope())
        summarise = publish or content not in stored
        # A block that is left with some flags from other settings has no fingerprint, so the next run judges it.
        kept = fingerprint if scope == Scope() or not stale else None if summarise else stored[content]
        plan.append(Work(block, content, fingerprint, kept, publish, summarise))
    return plan


def _store_stages(out: Publication, last: Work, dam: Dam, scope: Scope) -> None:
    """The stage tables describe the last block. If nothing that bears on it has changed, they are as they were."""
    before = out.archive.row("SELECT fingerprint, run_id FROM checked WHERE kind = 'dam' LIMIT 1")
    if last.publish or last.summarise or not before or before[0] != last.fingerprint:
        window, tables = _judge(out, last, dam, scope)
        out.add_stages(tables, window)
        return
    for stage in TABLES:
        again = f"SELECT * REPLACE ({out.run_id} AS run_id) FROM dam_{stage} WHERE run_id = {before[1]}"
        out.archive.execute(f"INSERT INTO dam_{stage} {again}")


def _judge(out: Publication, work: Work, dam: Dam, scope: Scope) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Judge one block and store what the run needs of it. Return its window and its stage tables."""
    block = work.block
    window = _window_of(out.archive, block)
    window["point"] = dam.lives.names(window["point"], window["time"])
    if dam.lives.renames:
        window = window.sort_values(["point", "time"], kind="stable", ignore_index=True)
    found = pipeline.check_block(window, block, dam)
    days = found.tables.pop("days")
    if work.summarise:
        out.archive.insert("dam_days", days)
        out.archive.insert("dam_block_events", found.events, block=block.start)
    if work.publish:
        own = block.holds(window["time"].to_numpy())
        flags = pipeline.with_deviation(found.flags, window).assign(checked=checked_values(window))
        out.add_flags(window[own], flags[own], scope.holds("point"), first_number(block.start))
    return window, found.tables


def _window_of(archive: Archive, block: Block) -> pd.DataFrame:
    if block.is_whole:
        return inputs.load_readings(archive, DAM, "true")
    windows = block.windows[["name", "since", "until"]]
    # Windows of about one length share a condition, by which DuckDB can skip most readings.
    roughly = [
        f"{between(int(alike['since'].min()), int(alike['until'].max()))} AND {among('point', alike['name'].tolist())}"
        for _, alike in windows.groupby(np.log2(windows["until"] - windows["since"]).round())
    ]
    readings = inputs.load_readings(archive, DAM, " OR ".join(roughly))
    names, day = readings["point"].cat, blocks.day_of(readings["time"])
    since, until = (ends[names.codes] for ends in windows.set_index("name").loc[names.categories].to_numpy().T)
    return readings[(day >= since) & (day < until)].reset_index(drop=True)


def _mark(out: Publication, day_marks: pd.DataFrame, scope: Scope, replaced: str) -> None:
    """Carry the marks to the readings that were just replaced, and to those of the days whose marks have changed.

    `dam_unmarked` keeps what a marked reading had from its block, for when the mark goes.
    """
    archive = out.archive
    archive.execute("CREATE OR REPLACE TEMP TABLE new_marks AS FROM dam_marks LIMIT 0")
    archive.insert("new_marks", day_marks)
    archive.execute("""
        CREATE OR REPLACE TEMP TABLE changed_marks AS SELECT DISTINCT point, time
        FROM ((FROM new_marks EXCEPT FROM dam_marks) UNION ALL (FROM dam_marks EXCEPT FROM new_marks))
    """)
    earlier = f"{_on_days_of(out, 'changed_marks')} AND {scope.holds('point')} AND NOT ({replaced})"
    due = f"({earlier} OR {_on_days_of(out, 'new_marks')} AND {replaced})"
    own = ", ".join(f"if(u.flag IS NULL, r.{column}, u.{column}) AS {column}" for column in marks.COLUMNS)
    rows = archive.frame(f"""
        SELECT reading_id, r.point, r.time, checked AS value, {own}
        FROM (FROM dam_results WHERE {due}) r LEFT JOIN dam_unmarked u USING (reading_id)
    """)
    flags, covered = marks.marked(rows, rows, day_marks)
    with recording_changes(archive, out.run_id, DAM, earlier):
        changes = ", ".join(f"{column} = m.{column}" for column in (*marks.COLUMNS, "deviation"))
        with archive.holding("m", rounded(pipeline.with_deviation(flags, rows))):
            archive.execute(f"UPDATE dam_results r SET {changes} FROM m WHERE r.reading_id = m.reading_id")
    out.drop("unmarked", due)
    out.add("unmarked", rows.iloc[covered].drop(columns="value"))
    if scope == Scope():
        archive.execute("DELETE FROM dam_marks; INSERT INTO dam_marks FROM new_marks")
    else:  # These days may be marked in part. A mark with no flag differs from any, so the next run marks them anew.
        archive.execute("INSERT INTO dam_marks BY NAME FROM changed_marks")
    archive.execute("DROP TABLE new_marks; DROP TABLE changed_marks")


def _on_days_of(out: Publication, table: str) -> str:
    """An SQL condition. The bounds are written out so that DuckDB can skip what lies beyond them."""
    ((first, last),) = out.archive.rows(f"SELECT min({DAY_OF_TIME}), max({DAY_OF_TIME}) FROM {table}")
    if first is None:
        return "false"
    day = f"hash(point, {DAY_OF_TIME})"
    return f"{between(first, last + 1)} AND {day} IN (SELECT {day} FROM {table})"
