"""Zoning: which points move alike, by the comprehensive distance and fuzzy c-means."""
