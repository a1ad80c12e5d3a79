"""Dagster's assets and jobs. No other package imports Dagster."""
