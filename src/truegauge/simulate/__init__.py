"""Simulated dams and fleets, with their truth."""
