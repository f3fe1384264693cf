"""From a file's bytes, or a DataFrame, to a table of text."""
