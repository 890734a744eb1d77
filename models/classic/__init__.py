"""Translation before neural networks: rules, n-grams, IBM models and phrases."""
