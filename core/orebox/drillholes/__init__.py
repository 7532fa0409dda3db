"""From tables to composites: recognising, checking, desurveying and compositing."""
