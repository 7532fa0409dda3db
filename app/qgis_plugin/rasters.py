"""A GeoTIFF of the grade on each bench."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
from osgeo import gdal

TILE = 256
BLANK = -9999.0
OPTIONS = ["TILED=YES", "SPARSE_OK=YES", "COMPRESS=DEFLATE"]


def write_benches(blocks: Path, folder: Path, crs_text: str) -> None:
    """From a block CSV and the grid definition beside it. Each file is named for its floor."""
    grid = json.loads(blocks.with_suffix(".grid.json").read_text(encoding="utf-8"))
    table = np.loadtxt(
        blocks,
        delimiter=",",
        skiprows=1,
        usecols=(0, 1, 2, 6),
        ndmin=2,
        encoding="utf-8",
        comments=None,
    )
    turn, origin = np.radians(grid["rotation"]), np.array(grid["origin"])
    axes = [[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    steps = np.array(axes) * np.array(grid["block_size"])[:, np.newaxis]
    across, along, bench = np.floor((table[:, :3] - origin) @ np.linalg.inv(steps)).astype(int).T
    width, height = grid["counts"][:2]
    top_left = origin + height * steps[1]
    placing = [top_left[0], steps[0, 0], -steps[1, 0], top_left[1], steps[0, 1], -steps[1, 1]]
    folder.mkdir(parents=True, exist_ok=True)
    for level in np.unique(bench):
        path = folder / f"bench_{origin[2] + level * steps[2, 2]:.10g}.tif"
        raster = gdal.GetDriverByName("GTiff").Create(
            str(path), width, height, 1, gdal.GDT_Float32, OPTIONS
        )
        raster.SetGeoTransform(list(map(float, placing)))
        raster.SetProjection(crs_text)
        own = bench == level
        _fill(raster.GetRasterBand(1), across[own], height - 1 - along[own], table[own, 3])
        raster.FlushCache()


def _fill(band: gdal.Band, columns: np.ndarray, rows: np.ndarray, grades: np.ndarray) -> None:
    """Tile by tile, so that empty ground between prospects takes no room."""
    band.SetNoDataValue(BLANK)
    corners = np.column_stack([columns, rows]) // TILE * TILE
    for left, top in np.unique(corners, axis=0).tolist():
        own = (corners == (left, top)).all(axis=1)
        tile = np.full(
            (min(TILE, band.YSize - top), min(TILE, band.XSize - left)), BLANK, np.float32
        )
        tile[rows[own] - top, columns[own] - left] = grades[own]
        band.WriteRaster(left, top, tile.shape[1], tile.shape[0], tile.tobytes())
