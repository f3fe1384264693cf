"""Whom to distrust, what to relabel, and how much more to collect."""
