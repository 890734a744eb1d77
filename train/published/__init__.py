"""Published models: finding their files, and reading their weights and tokenisers."""
