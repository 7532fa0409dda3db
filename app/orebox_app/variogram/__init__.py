"""The panel on which a variogram is edited and box ranges are drawn."""
