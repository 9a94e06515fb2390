"""Results rendered for the terminal, as HTML and as plots."""
