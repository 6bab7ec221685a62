"""A check whose results become current only if they are valid. Commands that start no flow make it too."""

from collections.abc import Callable

import pandas as pd

from truegauge.archive import recheck
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.stages import Runner, in_turn
from truegauge.readers.site import Site
from truegauge.tasks import validation
from truegauge.tasks.expectations import Audit, Suite


def check(
    archive: Archive,
    run_id: int,
    kind: Kind,
    site: Site,
    scope: Scope = recheck.EVERYTHING,
    run: Runner = in_turn,
    validate: Callable[[list[Suite]], pd.DataFrame] = validation.validate,
) -> pd.DataFrame:
    """Check, validate and publish in one transaction. Return each expectation's result."""
    audit = Audit(kind, site.section(kind.kind).settings)
    try:
        with archive.transaction():
            recheck.publish(archive, run_id, kind, site, scope, run, audit)
            results = validate(audit.suites(archive, whole=scope == recheck.EVERYTHING))
            archive.insert("validations", results, run_id=run_id, kind=kind.kind)
    except validation.InvariantBroken as broken:
        archive.insert("validations", broken.results, run_id=run_id, kind=kind.kind)
        raise
    return results
