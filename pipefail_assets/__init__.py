"""pipefail: forecasts of which buried pipes will fail."""
