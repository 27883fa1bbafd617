"""Measures Quipu and its peers in one run, and judges the figures against the targets."""
