"""The decoders give back what was encoded, and answer any other bytes with `ProtocolError` alone."""

import math
import random
import struct
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, Flag, IntFlag
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import ArgumentError, quat, vec2, vec3
from ancon_net import NetError, Range
from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_DATAGRAM, MAX_ITEMS
from ancon_net._wire import messages, poses
from ancon_net._wire.values import codec_for

seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)
Suit, Access = Enum("Suit", "HEARTS SPADES"), Flag("Access", "READ WRITE")


class Card(NamedTuple):
    suit: Suit
    rank: Annotated[int, Range(1, 13)]


@dataclass
class Everything:
    numbers: tuple[bool, int, float]
    words: dict[str, bytes | None]
    cards: list[Card]
    access: Access
    side: Literal["red", "blue"]
    path: tuple[vec3, ...]
    turn: quat


@dataclass
class Tree:
    branches: list["Tree"]


CODEC = codec_for(Everything, "It")
singles = st.floats(allow_nan=False, allow_infinity=False, min_value=-(2.0**60), max_value=2.0**60, width=32)
everything = st.builds(
    Everything,
    st.tuples(st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(-1e38, 1e38)),
    st.dictionaries(st.text(), st.none() | st.binary(), max_size=3),
    st.lists(st.builds(Card, st.sampled_from(Suit), st.integers(1, 13)), max_size=3),
    st.sampled_from([Access(0), Access.READ, Access.READ | Access.WRITE]),
    st.sampled_from(["red", "blue"]),
    st.lists(st.builds(vec3, singles, singles, singles), max_size=2).map(tuple),
    st.just(quat(0, 1, 0, 0)),
)


@seeded
@given(everything, st.integers(0, 2**32))
def test_values_come_back_and_damaged_ones_are_refused_or_still_fit_their_annotation(mutate, value, seed):
    data, chance = CODEC.encode(value), random.Random(seed)
    assert CODEC.decode(data) == value
    for _ in range(40):
        try:
            other = CODEC.decode(mutate(data, chance))
        except ProtocolError:
            continue
        assert all(map(math.isfinite, (other.numbers[2], *other.turn, *(x for point in other.path for x in point))))
        assert all(type(card) is Card and 1 <= card.rank <= 13 for card in other.cards)


@seeded
@given(st.integers(0, 2**32), st.integers(1, 700), st.integers(0, 31))
def test_poses_come_back_in_packets_that_fit_and_damaged_ones_are_refused(mutate, seed, count, bits):
    numbers, chance = np.random.default_rng(seed), random.Random(seed)
    slots, tags = np.sort(numbers.choice(65_536, count, replace=False)), numbers.integers(0, 256, count)
    values = numbers.integers(-(2**bits), 2**bits, (count, poses.WIDTH), np.int32)
    packets = [poses.packet(1, 2, 3.0, block) for _, block in poses.pack(slots, tags, values, absolute=True)]
    assert max(map(len, packets)) <= MAX_DATAGRAM
    for sent, name in ((slots, "slots"), (tags, "tags"), (values, "values")):
        assert np.array_equal(np.concatenate([getattr(poses.unpack(one), name) for one in packets]), sent)
    for _ in range(10):
        with suppress(ProtocolError):
            packet = poses.unpack(mutate(packets[-1], chance))
            assert (np.diff(packet.slots) > 0).all()
            assert packet.slots.max(initial=0) < 65_536


@pytest.mark.parametrize(
    ("annotation", "data"),
    [
        (float, struct.pack("<d", math.nan)),
        (float, struct.pack("<d", 1e300)),
        (vec2, struct.pack("<2f", 0, math.inf)),
        (quat, bytes(16)),
        (bool, b"\2"),
        (int, b"\xff" * 11),
        (str, b"\2\xff\xfe"),
        (bytes, b"\xff\xff\xff\xff\x0f"),
        (list[bool], b"\x81\x20" + bytes(MAX_ITEMS + 1)),
        (Suit, b"\2"),
        (Access, b"\x10"),
        (IntFlag("Keys", "RED BLUE"), b"\x10"),
        (Access, b"\1\0"),
        (Annotated[str, Range(0, 2)], b"\3abc"),
    ],
)
def test_each_kind_of_bad_value_is_refused(annotation, data):
    with pytest.raises(ProtocolError):
        codec_for(annotation, "It").decode(data)


def test_nesting_and_length_are_limited_at_the_sender():
    with pytest.raises(NetError, match="holds itself"):
        codec_for(Tree, "It")
    with pytest.raises(ArgumentError, match="limit is 4,096"):
        codec_for(list[int], "It").encode([0] * (MAX_ITEMS + 1))


def test_version_1_of_the_protocol_stays_as_it_is():
    """If this fails, raise the version."""
    hello = messages.Hello(b"k", "1.0", 0.5, bytes(16), False, "Zo\u00eb", "")
    assert (messages.VERSION, messages.HELLO.encode(hello).hex()) == (
        1,
        "016b" + "03312e30" + "000000000000e03f" + "10" + "00" * 16 + "00" + "045a6fc3ab" + "00",
    )
    assert messages.CLIENT_STREAM.encode(messages.Call(1, 64, 0, 0, b"x")).hex() == "0102800100" + "00" * 8 + "0178"
