"""From scores to verdicts and events."""
