"""Short scripts to copy and change. docs/scripts.md lists them."""
