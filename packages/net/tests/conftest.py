from functools import partial

import pytest


@pytest.fixture
def make_match(make_match):
    return partial(make_match, plugins=["net"])


@pytest.fixture(scope="session")
def mutate():
    """Damages bytes in the ways that find faults in decoders."""
    awkward = [b"\0", b"\xff", b"\x80" * 12, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0\0\0\0\0\0\xf8\x7f"]

    def mutate(data, chance):
        data = bytearray(data)
        for _ in range(chance.choice((1, 1, 1, 2, 4))):
            at, kind = chance.randrange(len(data) + 1), chance.randrange(6)
            if kind < 2 and at < len(data):
                data[at] ^= 1 << chance.randrange(8)
            elif kind < 4:
                piece = chance.choice([*awkward, chance.randbytes(1)])
                data[at : at + len(piece)] = piece
            elif kind == 4:
                data[at : at + chance.randrange(4)] = chance.randbytes(chance.randrange(4))
            else:
                del data[at:]
        return bytes(data)

    return mutate
