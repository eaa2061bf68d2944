"""Lets msgspec, which knows only strict JSON, skip over NaN and the infinities.

Each is swapped for a list of one random number. That is harmless even inside a string, so the swap needs no
parsing, and each piece is swapped back before its values are read.
"""

import secrets
from typing import AnyStr

_MARK = f"[1{secrets.randbits(96):029d}"
_STAND_INS = {word: f"{_MARK}{number}]" for number, word in enumerate(("-Infinity", "Infinity", "NaN"))}


def hidden(encoded: bytes) -> bytes:
    for word, stand_in in _STAND_INS.items():
        encoded = encoded.replace(word.encode(), stand_in.encode())
    return encoded


def restored(text: AnyStr) -> AnyStr:
    if isinstance(text, bytes):
        return restored(text.decode()).encode() if _MARK.encode() in text else text
    if _MARK in text:
        for word, stand_in in _STAND_INS.items():
            text = text.replace(stand_in, word)
    return text
