"""The trainers. Each module declares a ``TRAINER``, which ``registry`` lists, and imports torch only when it runs."""
