"""Encoders, frozen heads and fine-tuning: the only package that imports torch."""
