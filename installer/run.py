"""Set up Orebox and start it."""
