"""Reading files, and taking them into the archive. However many they are, each step is one task."""

from truegauge.archive.intake.batches import FileQueue
from truegauge.tasks.retrying import retryable

read_ahead = retryable("read")(FileQueue.read_ahead)
take_in = retryable("ingest")(FileQueue.take_in)
