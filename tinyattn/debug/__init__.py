"""Toolbox: finding what is wrong with a gradient, a NaN or a GPU."""
