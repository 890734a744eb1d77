"""Training a neural model. Read step.py first; the other files wrap it."""
