"""Forms generated from declared settings."""
