"""The second step: where a buoy is expected to be. Its swing, its dense water and its stations."""
