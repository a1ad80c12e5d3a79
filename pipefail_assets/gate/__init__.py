"""The drift gate: whether a forecast's inputs and scores can be believed."""
