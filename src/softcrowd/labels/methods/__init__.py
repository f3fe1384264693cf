"""The labelling methods. Each module declares a ``METHOD``, which ``labels.registry`` lists."""
