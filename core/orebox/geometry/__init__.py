"""Space without grades: angles, boxes, nearest points, solids and surfaces."""
