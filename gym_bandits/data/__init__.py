"""Reading users' files and frames."""
