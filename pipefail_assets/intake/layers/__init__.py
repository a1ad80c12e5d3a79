"""The further sources of a study, each read into features."""
