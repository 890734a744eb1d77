"""Toolbox: groups of parameters, saved state, and PyTorch's other optimisers."""
