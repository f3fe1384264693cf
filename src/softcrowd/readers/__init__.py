"""Users' files, as they really arrive, to votes and items. Nothing ambiguous is guessed in silence."""
