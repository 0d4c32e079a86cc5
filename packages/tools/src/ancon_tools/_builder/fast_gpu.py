"""Makes a Windows executable ask a laptop with two GPUs for the fast one.

NVIDIA's and AMD's drivers look for a variable among the exports of the process's own executable, and not of its DLLs.
Ours come ready-made, so each gets one more section, which holds a new export table. The layouts are those of
Microsoft's "PE Format".
"""

import struct
from pathlib import Path

from ancon_tools._errors import ToolError

_REQUESTS = (b"AmdPowerXpressRequestHighPerformance", b"NvOptimusEnablement")
_PE32_PLUS, _READABLE_DATA = 0x20B, 0x40000040
_ALIGNMENTS, _IMAGE_SIZE, _HEADERS_SIZE, _CHECKSUM, _EXPORTS, _SIGNATURE = 32, 56, 60, 64, 112, 144  # Optional header.
_SECTION = struct.Struct("<8s4I12xI")  # Name, size and address in memory, size and offset in the file, flags.
_DIRECTORY = struct.Struct("<12x7I")  # Name, first ordinal, two counts, and the tables of addresses, names, ordinals.


def ask_for_the_fast_gpu(executable: Path) -> None:
    image = bytearray(executable.read_bytes())
    (header,) = struct.unpack_from("<I", image, 0x3C)
    count, optional_size = struct.unpack_from("<H12xH", image, header + 6)
    optional = header + 24
    table = optional + optional_size
    sections = [_SECTION.unpack_from(image, table + number * _SECTION.size) for number in range(count)]
    entry = slice(table + count * _SECTION.size, table + (count + 1) * _SECTION.size)
    (magic,), (headers_size,) = struct.unpack_from("<H", image, optional), _words(image, optional + _HEADERS_SIZE, 1)
    is_signed = any(_words(image, optional + _SIGNATURE, 2))
    if magic != _PE32_PLUS or is_signed or entry.stop > headers_size or any(image[entry]):
        raise ToolError(
            f"{executable.name} cannot be made to ask for the fast GPU, as it is signed, is not 64-bit, "
            "or has no room for another section. Build with a 64-bit Python, and sign the game afterwards."
        )
    memory_step, file_step = _words(image, optional + _ALIGNMENTS, 2)
    (address,) = _words(image, optional + _IMAGE_SIZE, 1)  # Where the image ends now, the new section begins.
    exports = _exports(image, sections, _words(image, optional + _EXPORTS, 1)[0])
    content = _section(address, exports | dict.fromkeys(_REQUESTS, address))
    padded = content.ljust(_round_up(len(content), file_step), b"\0")
    offset = max(start + size for _, _, _, size, start, _ in sections)

    image[entry] = _SECTION.pack(b".edata", len(content), address, len(padded), offset, _READABLE_DATA)
    struct.pack_into("<H", image, header + 6, count + 1)
    struct.pack_into("<I", image, optional + _IMAGE_SIZE, _round_up(address + len(content), memory_step))
    struct.pack_into("<I", image, optional + _CHECKSUM, 0)  # Zero means no checksum.
    # The variable lies before the directory, since an address inside that would mean a forwarded export.
    struct.pack_into("<2I", image, optional + _EXPORTS, address + 4, len(content) - 4)
    image[offset:offset] = padded  # PyInstaller's archive comes after, and is found from the end of the file.
    executable.write_bytes(image)


def _exports(
    image: bytearray, sections: list[tuple[bytes, int, int, int, int, int]], directory: int
) -> dict[bytes, int]:
    """The addresses of the image's exports, by name. OpenSSL needs one of python.exe's."""

    def offset(address: int) -> int:
        return next(address - at + start for _, _, at, size, start, _ in sections if at <= address < at + size)

    if not directory:
        return {}
    _, _, functions, count, addresses, names, ordinals = _DIRECTORY.unpack_from(image, offset(directory))
    targets = _words(image, offset(addresses), functions)
    starts = map(offset, _words(image, offset(names), count))
    return {
        bytes(image[start : image.index(0, start)]): targets[ordinal]
        for start, ordinal in zip(starts, struct.unpack_from(f"<{count}H", image, offset(ordinals)), strict=True)
    }


def _section(address: int, exports: dict[bytes, int]) -> bytes:
    """A variable that holds 1, the export directory, its three tables, and the names."""
    names, count = sorted(exports), len(exports)  # Windows does a binary search.
    tables = address + 4 + _DIRECTORY.size
    text_at, text, pointers = tables + 10 * count, b"game.exe\0", []
    for name in names:
        pointers.append(text_at + len(text))
        text += name + b"\0"
    directory = _DIRECTORY.pack(text_at, 1, count, count, tables, tables + 4 * count, tables + 8 * count)
    rows = struct.pack(f"<{2 * count}I{count}H", *(exports[name] for name in names), *pointers, *range(count))
    return struct.pack("<I", 1) + directory + rows + text


def _words(image: bytearray, at: int, count: int) -> tuple[int, ...]:
    return struct.unpack_from(f"<{count}I", image, at)


def _round_up(size: int, step: int) -> int:
    return -(-size // step) * step
