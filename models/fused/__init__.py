"""Toolbox: fast twins of what a search spends its time on."""
