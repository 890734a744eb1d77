"""The history's claims, each a short script that measures one. See kit/harness.py."""

NAMES = (
    "bottleneck",
    "reversal",
    "alignment",
    "luong",
    "path-length",
    "scaling",
    "order",
    "length",
    "heads",
    "silence",
    "cost",
    "pronoun",
    "induction",
    "sonnets",
    "history",
    "speedrun",
)
