"""What is known of a pipe on a 1 January, declared once."""
