"""The page and the files of an audit, for any scheme and any number of questions."""
