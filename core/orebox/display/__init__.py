"""Legends and sections, which the 3D view, the report and the sheets share."""
