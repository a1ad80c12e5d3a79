"""One file per forecasting method, and one interface for all."""
