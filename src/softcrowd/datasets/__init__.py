"""Tasks: one module a built-in task, listed in ``registry``."""
