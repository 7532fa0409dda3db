"""The block grid, and estimating it under the safe defaults."""
