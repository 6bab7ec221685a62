"""The DuckDB archive: schema, migrations and queries."""
