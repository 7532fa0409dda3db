"""Reading and reporting the block model of another package."""
