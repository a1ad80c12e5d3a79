"""From a utility's files to typed, cleaned pipes and failures."""
