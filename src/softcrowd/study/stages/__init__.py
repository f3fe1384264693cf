"""Every file of a study as a ``Step``. A method here bears the name of the rule that makes the file.

Cheap steps carry a fingerprint of their script and all that it imports. Data, labels, encoding and fine-tuning
carry a revision number instead, so that a refactor never costs GPU days: raise it when a change alters results.
"""
