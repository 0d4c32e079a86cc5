"""Cache prefetching. Beyond a few thousand bodies, a pass mostly waits for memory."""

from typing import Any

import numba.extending
from llvmlite import ir  # type: ignore[import-untyped]

from ancon import AnyArray
from ancon_xpbd._kernels.compiler import inline

_numba: Any = numba
_LINE = 64  # Bytes in a cache line.
_AHEAD = 4  # How many records ahead to prefetch.
_HOT = 320  # The bytes at the start of a body that contacts read.


@_numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_context: Any, records: Any, at: Any, offset: Any) -> Any:
    """A hint, which is harmless at any address."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        record = builder.gep(context.make_array(records)(context, builder, values[0]).data, [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        address = builder.gep(builder.bitcast(record, pointer), [values[2]])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # To read, into every cache, as data.
        return context.get_dummy_value()

    return _numba.none(records, at, offset), emit


@inline
def fetch(records: AnyArray, at: int) -> None:
    for offset in range(0, records.itemsize, _LINE):
        _prefetch(records, at, offset)


@inline
def fetch_body(bodies: AnyArray, at: int) -> None:
    """Prefetch for a pass over the bodies that has reached index `at`."""
    fetch(bodies, at + 2 * _AHEAD)


@inline
def fetch_contact(bodies: AnyArray, contacts: AnyArray, at: int) -> None:
    """Prefetch for a pass over the contacts that has reached index `at`."""
    _prefetch(contacts, at + 3 * _AHEAD, 0)
    if at + _AHEAD < len(contacts) and contacts[at + _AHEAD].count:
        fetch(contacts, at + _AHEAD)
        for offset in range(0, _HOT, _LINE):
            _prefetch(bodies, contacts[at + _AHEAD].a, offset)
            _prefetch(bodies, contacts[at + _AHEAD].b, offset)
