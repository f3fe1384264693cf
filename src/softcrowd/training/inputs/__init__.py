"""How each kind of input meets a pretrained model: a module a kind, named after it, with an ``INPUTS``."""
