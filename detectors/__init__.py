"""The science: arrays in, arrays out. No Prefect, DuckDB or files."""
