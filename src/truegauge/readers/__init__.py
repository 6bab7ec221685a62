"""Files to tidy tables."""
