"""Figures, tables and pages. This package draws what it is given and computes nothing."""
