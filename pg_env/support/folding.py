"""Comparing names as people would."""

import unicodedata


def fold(name: str) -> str:
    """Return the form in which names are compared: without case, Unicode form or extra spaces."""
    if name.isascii():
        return " ".join(name.lower().split())
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).split())
