"""Taking files in. Readings are only ever appended.

A file has versions: its content, its path and its reading options may all change. A sighting says that a file gave a
reading. A new version ends the sightings that it corrects, and a reading with no sighting left is superseded.
"""

from truegauge.archive.intake.origins import Origin, origin_of
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.intake.taking import take_in

__all__ = ["Origin", "Receipt", "origin_of", "take_in"]
