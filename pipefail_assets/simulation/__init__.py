"""Made-up networks with known true failure rates."""
