"""A class for each kind of system. catalog.py turns a name into one of them."""
