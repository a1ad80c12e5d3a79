"""What people read: summaries, plots and exports."""
