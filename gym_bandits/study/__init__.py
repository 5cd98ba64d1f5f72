"""Studies: every agent on every environment."""
