"""The text of a model file. Scripts and saves know nodes by name, so the same bytes must always give the same one."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

from ancon import decode_text

_WINDOWS = {code: bytes([code]).decode("cp1252", "replace") for code in range(0x80, 0xA0)}
_XML_VALUE = re.compile(rb'([\x80-\xff][^"<>]*)')


def model_text(data: bytes) -> str:
    """A byte that Windows-1252 lacks, as in Shift-JIS, becomes U+FFFD and leaves the others as they would be."""
    text = decode_text(data)
    return text.translate(_WINDOWS) if len(text) == len(data) and not text.isascii() else text


def xml_text(data: bytes) -> str:
    """Decode XML one value at a time, since exporters write paths in the system's code page beside names in UTF-8."""
    if data.isascii() or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return decode_text(data)
    return "".join(map(model_text, _XML_VALUE.split(data.removeprefix(BOM_UTF8))))
