"""Variograms: experimental, modelled and fitted."""
