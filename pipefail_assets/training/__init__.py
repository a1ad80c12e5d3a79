"""What a model may learn from."""
