"""Thin retryable tasks, and the expectation suites."""
