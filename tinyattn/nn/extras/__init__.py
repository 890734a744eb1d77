"""Toolbox: the base of `Module`, checks of inputs, and PyTorch's other layers."""
