"""Gross errors in dam readings: zoning, candidates, confirmation and consensus."""
