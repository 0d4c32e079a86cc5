"""Turning the bytes of users' files into text."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE


def decode_text(data: bytes) -> str:
    """Text from bytes as editors save it: UTF-8, or UTF-16 with its byte order mark, or else Windows-1252."""
    # Nearly every game skips the import below, a tenth of a second. The library also misreads a file that holds only a
    # byte order mark as two letters.
    if data.isascii() or data in (BOM_UTF16_LE, BOM_UTF16_BE):
        return data.decode(errors="ignore")
    from bs4.dammit import UnicodeDammit

    # The library tries these encodings in order; detectors guess, and misread short texts. Latin-1 accepts any bytes.
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
