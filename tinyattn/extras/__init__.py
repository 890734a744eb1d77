"""The everyday names of NumPy and PyTorch that the book's models do not need.

Most are derived from the ops in a few lines. Such a function needs no rule: its
gradient, its higher derivatives and its GPU version follow from those of the ops.
"""
