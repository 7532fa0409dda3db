"""Widgets that draw the tables and plots of `orebox.base.figures`."""
