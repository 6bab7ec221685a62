"""Checking a dam again after a correction, so that its flags and matters follow."""

from truegauge.archive.checks import as_last_checked
from truegauge.archive.runs import logged_run
from truegauge.archive.series import DAM
from truegauge.archive.store import Archive
from truegauge.readers.site import Site


def is_due(archive: Archive) -> bool:
    """Whether a correction was made or undone after the latest check."""
    return bool(
        archive.row("""FROM adjustments WHERE greatest(run_id, replaced_in) >
            (SELECT max(run_id) FROM checks WHERE kind = 'dam' AND whole) LIMIT 1""")
    )


def check_corrected(site: Site, archive: Archive) -> list[str]:
    """Check again if that is due, in a run of its own, and say what came of it."""
    if not is_due(archive):
        return []
    from truegauge.tasks.checks import check  # Great Expectations is slow to import, and few decisions need it

    before = _open_matters(archive)
    with logged_run(archive, "check") as run_id:
        check(archive, run_id, DAM, as_last_checked(site, archive, DAM))
    after = _open_matters(archive)
    changed = archive.value("SELECT count(*) FROM flag_history WHERE run_id = $run AND previous <> flag", run=run_id)
    lines = [f"Checked again in run {run_id}. Flags changed: {changed:,}."]
    for words, numbers in (("Matters closed", before - after), ("Matters opened", after - before)):
        if numbers:
            lines.append(f"{words}: {', '.join(map(str, sorted(numbers)))}.")
    return lines


def _open_matters(archive: Archive) -> set[int]:
    return set(archive.column("SELECT matter FROM matters WHERE state = 'open'"))
