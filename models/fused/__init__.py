"""Toolbox: fast versions of what search.py does plainly."""
