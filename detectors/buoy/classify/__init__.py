"""The last step: name what happened to each buoy."""
