"""From expected failures to projects, budgets and scenarios."""
