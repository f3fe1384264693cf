"""Whether a model can replace the annotators."""
