"""The neighbourhood search that kriging, inverse distance and nearest neighbour share."""

from orebox.estimators.search.finder import Neighbours
from orebox.estimators.search.model import SearchModel
from orebox.estimators.search.settings import Search

__all__ = ["Neighbours", "Search", "SearchModel"]
