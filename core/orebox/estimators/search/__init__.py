"""The neighbourhood search that kriging, inverse distance and nearest neighbour share."""

from orebox.estimators.search.finder import Neighbours
from orebox.estimators.search.model import SearchModel, without_duplicates
from orebox.estimators.search.settings import Search

__all__ = ["Neighbours", "Search", "SearchModel", "without_duplicates"]
