"""Samples of one grade: choosing, imputing, capping, declustering and describing them."""
