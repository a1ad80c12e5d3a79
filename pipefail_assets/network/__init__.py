"""Geometry and topology."""
