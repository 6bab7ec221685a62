"""Reading files, and taking them into the archive. However many they are, each step is one task."""

from truegauge.archive.intake.batches import FileQueue, Outcome
from truegauge.tasks.retrying import retryable

__all__ = ["Outcome", "read_ahead", "take_in"]

read_ahead = retryable("read")(FileQueue.read_ahead)
take_in = retryable("ingest")(FileQueue.take_in)
