"""The DuckDB tables: their declarations, storage, versions and publication."""
