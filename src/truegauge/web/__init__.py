"""`truegauge web`: the report, served from the archive, with decisions stored as they are made."""
