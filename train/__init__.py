"""Everything around a model: data, the training loop, runs and scores."""
