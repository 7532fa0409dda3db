"""What every part builds on: settings, steps, records, feedback and figures."""
