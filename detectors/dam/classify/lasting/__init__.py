"""Checks for changes that last, on what the behaviour model leaves unexplained."""
