"""Metrics and tests, as pure functions. Logits and probabilities have shape (items, classes)."""
