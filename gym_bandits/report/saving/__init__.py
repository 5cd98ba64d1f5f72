"""What makes it quick to save many figures in several formats."""
