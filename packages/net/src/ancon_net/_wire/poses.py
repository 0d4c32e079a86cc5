"""Quantised poses, and packets of them that are bit-packed, with each column as narrow as it can be."""

import math
from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_net._errors import ProtocolError
from ancon_net._limits import MAX_DATAGRAM, MAX_ENTITIES

HISTORY = 64  # Updates that both sides keep, for deltas to refer to and for rewinding: over a second at 60 a second.
WIDTH = 10  # A position, a rotation (w, x, y, z) and a scale.
POSITION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
FARTHEST = 1e6  # Metres. In steps of a millimetre, twice that still fits 32 bits.
_PER_METRE, _PER_UNIT = 1024, 1024  # The second is for a quaternion's parts, and is within 0.12 degrees.
_SCALE_SHIFT = 10  # A scale keeps its exponent and 13 bits, so tiny ones stay exact enough.
_SCALE_ONE = 0x3F800000 >> _SCALE_SHIFT

KIND = 0  # A datagram's first byte.
_HEADER = Struct("<BIId")  # The kind, the packet's number, the update's, and the server's time.
_BLOCK = Struct(f"<?HH{WIDTH + 2}B")  # Whether it is absolute, the count of rows, the first slot, and the widths.
_ROOM = 8 * (MAX_DATAGRAM - _HEADER.size - _BLOCK.size)
_MAX_ROWS = 4096
_BITS = np.arange(32)


class PosePacket(NamedTuple):
    number: int
    update: int
    time: float
    absolute: bool
    slots: Rows
    tags: AnyArray  # If absolute, each slot's generation; else how many updates ago its baseline was.
    values: AnyArray


def quantise(positions: Floats, rotations: Floats, scales: Floats) -> AnyArray:
    """(n, WIDTH) of int32. The values must be finite."""
    values = np.empty((len(positions), WIDTH), np.int32)
    values[:, POSITION] = np.rint(positions.clip(-FARTHEST, FARTHEST) * _PER_METRE)
    values[:, ROTATION] = np.rint(rotations * _PER_UNIT)
    bits = np.ascontiguousarray(scales.clip(-FARTHEST, FARTHEST), np.float32).view(np.int32)
    values[:, SCALE] = ((bits + (1 << _SCALE_SHIFT - 1)) >> _SCALE_SHIFT) - _SCALE_ONE
    return values


def restore(values: AnyArray) -> Floats:
    """(n, WIDTH) of float32, from what `quantise` gave."""
    poses = values.astype(np.float32)
    poses[:, POSITION] /= _PER_METRE
    poses[:, ROTATION] /= _PER_UNIT
    poses[:, SCALE] = ((values[:, SCALE] + _SCALE_ONE) << _SCALE_SHIFT).view(np.float32)
    return poses


def check_poses(values: AnyArray) -> None:
    poses = restore(values)
    lengths = np.einsum("ij,ij->i", poses[:, ROTATION], poses[:, ROTATION])
    if not ((np.abs(poses) <= FARTHEST * 1.001).all() and (np.abs(lengths - 1) < 0.01).all()):
        raise ProtocolError("A pose is NaN, too far away, or has no rotation.")


def blend(first: Floats, second: Floats, share: AnyArray | float) -> Floats:
    """Poses between two. Rotations take the short way, and come out with unit length."""
    second = second.copy()
    second[np.einsum("ij,ij->i", first[:, ROTATION], second[:, ROTATION]) < 0, ROTATION] *= -1
    poses: Floats = first + (second - first) * np.asarray(share, np.float32).reshape(-1, 1)
    turns = poses[:, ROTATION]
    turns /= np.sqrt(np.einsum("ij,ij->i", turns, turns))[:, None]
    return poses


def pack(slots: Rows, tags: AnyArray, values: AnyArray, *, absolute: bool) -> Iterator[tuple[Rows, bytes]]:
    """Blocks that each fit a packet, with their slots. `slots` must be ascending."""
    table = np.empty((len(slots), WIDTH + 2), "<u4")
    table[0, 0], table[1:, 0], table[:, 1] = 0, slots[1:] - slots[:-1] - 1, tags
    table[:, 2:] = (values << 1) ^ (values >> 31)  # Zigzag encoding: small numbers of either sign become small.
    widths = [top.bit_length() for top in np.bitwise_or.reduce(table, axis=0).tolist()]
    bits = np.unpackbits(table.view(np.uint8), axis=1, bitorder="little").take(_used_bits(widths), axis=1)
    most = min(_ROOM // max(sum(widths), 1), _MAX_ROWS)
    for start in range(0, len(slots), most):
        some = slots[start : start + most]
        head = _BLOCK.pack(absolute, len(some), some[0], *widths)
        yield some, head + np.packbits(bits[start : start + most], bitorder="little").tobytes()


def packet(number: int, update: int, time: float, block: bytes) -> bytes:
    """A pose packet. With no block, it carries only the time."""
    return _HEADER.pack(KIND, number, update, time) + block


def unpack(data: bytes) -> PosePacket:
    if len(data) == _HEADER.size:
        data += bytes(_BLOCK.size)
    if len(data) < _HEADER.size + _BLOCK.size:
        raise ProtocolError("A packet of poses is cut short.")
    _, number, update, time = _HEADER.unpack_from(data)
    absolute, count, first, *widths = _BLOCK.unpack_from(data, _HEADER.size)
    body, total = data[_HEADER.size + _BLOCK.size :], count * sum(widths)
    if not (math.isfinite(time) and abs(time) < 1e12):
        raise ProtocolError("A packet's time is NaN or out of range.")
    if count > _MAX_ROWS or max(widths) > 32 or len(body) != (total + 7) // 8:
        raise ProtocolError("A packet of poses does not have the size that it states.")
    bits = np.zeros((count, 32 * (WIDTH + 2)), np.uint8)
    used = np.unpackbits(np.frombuffer(body, np.uint8), count=total, bitorder="little")
    bits[:, _used_bits(widths)] = used.reshape(count, sum(widths))
    table = np.packbits(bits, axis=1, bitorder="little").view("<u4")
    steps = table[:, 0].astype(np.intp) + 1
    steps[:1] = first
    slots = steps.cumsum()
    if count and slots[-1] >= MAX_ENTITIES:
        raise ProtocolError("A packet of poses names a slot that cannot exist.")
    folded = table[:, 2:]
    values = (folded >> 1).astype(np.int32) ^ -(folded & 1).astype(np.int32)
    return PosePacket(number, update, time, absolute, slots, table[:, 1].astype(np.int64), values)


def _used_bits(widths: list[int]) -> Rows:
    return np.flatnonzero(np.array(widths)[:, None] > _BITS)
