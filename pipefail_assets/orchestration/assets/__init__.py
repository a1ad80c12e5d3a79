"""The asset graph, one file per group."""
