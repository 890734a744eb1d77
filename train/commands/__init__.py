"""One file for each command. cli.py has their flags."""
