"""Scores of forecasts against the failures that followed."""
