"""What changed between versions of a model, and how it stands against others and against mining."""
