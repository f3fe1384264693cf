"""Votes to soft labels: one module a method, listed in ``registry``."""
