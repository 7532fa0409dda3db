"""A project: a graph of steps, its results, and its file."""
