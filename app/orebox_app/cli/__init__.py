"""The command line. Its flags come from the declared settings."""
