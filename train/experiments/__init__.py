"""The history's claims, each a short script that measures one. See kit/harness.py."""
