"""The forms that an answer can take, a module a scheme."""
