"""Drawings of a computation's graph and of attention, as figures and as a page."""
