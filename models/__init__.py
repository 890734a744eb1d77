"""One file per translation system, and the search that they share."""
