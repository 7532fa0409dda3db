"""What is drawn flat over the picture: legends, axes, names and handles.

It is drawn with a `Pen`, so the window and a picture made without Qt share all of it, and a handle
can follow the mouse without the scene being drawn again.
"""
