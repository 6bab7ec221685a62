"""Predict: the value that each reading should have had."""
