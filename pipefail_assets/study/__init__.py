"""One utility's folder: its settings, its record and the years that it covers."""
