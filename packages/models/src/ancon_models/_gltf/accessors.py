"""A glTF file's buffers as arrays."""

import numpy as np

from ancon import AnyArray, Floats
from ancon_models._gltf.compression import decode_meshopt, meshopt_of
from ancon_models._gltf.container import SideFiles
from ancon_models._gltf.parts import Part

_DTYPES = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Zero-filled accessors, shared accessors and compression all let a few bytes ask for gigabytes.
_FREE_BYTES = 2**27
_BYTES_PER_BYTE = 256
_MAX_BYTES = 2**32


class Accessors:
    """Reads accessors. Every use of the file's data counts against a budget, which bounds the memory and time that a
    file can take.
    """

    def __init__(self, binary: memoryview | None, files: SideFiles, file_size: int) -> None:
        self.files = files
        self._binary = binary
        self._file_size = file_size
        self._allowance = self._spent = 0
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, tuple[memoryview, int]] = {}

    @property
    def input_size(self) -> int:
        """The bytes of the file, and of the side files read so far."""
        return self._file_size + self.files.size

    def charge(self, size: int, part: Part) -> None:
        """Count `size` bytes that are about to be allocated against the budget."""
        self._spent += size
        if self._spent > self._allowance:
            self._allowance = min(_FREE_BYTES + _BYTES_PER_BYTE * self.input_size, _MAX_BYTES)
            if self._spent > self._allowance:
                problem = f"takes the model past {self._allowance:,} bytes, the limit for a file of its size"
                part.fail(problem, advice="If it is not damaged, split it.")

    def floats(self, accessor: Part, widths: tuple[int, ...], decoded: AnyArray | None = None) -> Floats:
        """(count, width). `decoded` stands in for the data of an accessor that was compressed."""
        raw = self._raw(accessor, widths, decoded)
        if raw.dtype.kind == "f" or not accessor.get("normalized", bool, False):
            return raw.astype(np.float32, copy=False)
        scaled: Floats = np.maximum(raw.astype(np.float32) / np.float32(np.iinfo(raw.dtype).max), -1)
        return scaled

    def integers(self, accessor: Part, width: int, decoded: AnyArray | None = None) -> AnyArray:
        raw = self._raw(accessor, (width,), decoded)
        if raw.dtype.kind != "u":
            accessor.fail("must be an unsigned type, since it holds indices", "componentType")
        return raw

    def view(self, view: Part) -> tuple[memoryview, int]:
        """A buffer view's bytes, and its stride or 0."""
        if view.index not in self._views:
            if compressed := meshopt_of(view):
                self.charge(compressed.integer("count") * compressed.integer("byteStride"), compressed)
                data = decode_meshopt(compressed, self._slice(compressed))
            else:
                data = self._slice(view)
            self._views[view.index] = data, view.integer("byteStride", 0, most=256)
        return self._views[view.index]

    def _raw(self, accessor: Part, widths: tuple[int, ...], decoded: AnyArray | None) -> AnyArray:
        dtype, width = accessor.option("componentType", _DTYPES), accessor.option("type", _WIDTHS)
        if width not in widths:
            wanted = " or ".join(name for name, each in _WIDTHS.items() if each in widths)
            accessor.fail(f"is {accessor.fields['type']}, where {wanted} is needed", "type")
        count = accessor.integer("count") if decoded is None else len(decoded)
        self.charge(count * width * 4, accessor)
        if decoded is not None:
            if decoded.size != count * width:
                accessor.fail("does not match the compressed data", "type")
            array = decoded.reshape(count, width)
        elif "bufferView" in accessor:
            array = self._window(accessor, dtype, count, width)
        else:
            array = np.zeros((count, width), dtype)
        return self._patched(array, accessor.child("sparse")) if "sparse" in accessor else array

    def _window(self, part: Part, dtype: np.dtype[np.generic], count: int, width: int) -> AnyArray:
        view = part.link("bufferView", "bufferViews")
        data, stride = self.view(view)
        offset, size = part.integer("byteOffset", 0), dtype.itemsize * width
        if 0 < stride < size:
            view.fail(f"is {stride}, and {part.place} has items of {size} bytes", "byteStride")
        end = offset + (count - 1) * (stride or size) + size
        if not count:
            return np.zeros((0, width), dtype)
        if end > len(data):
            part.fail(f"ends at byte {end:,}, and {view.place} has only {len(data):,}")
        return np.ndarray((count, width), dtype, data, offset, (stride or size, dtype.itemsize))

    def _patched(self, array: AnyArray, sparse: Part) -> AnyArray:
        count, indices = sparse.integer("count", most=len(array)), sparse.child("indices")
        kinds = {code: dtype for code, dtype in _DTYPES.items() if dtype.kind == "u"}
        rows = self._window(indices, indices.option("componentType", kinds), count, 1)[:, 0]
        if count and rows.max() >= len(array):
            indices.fail(f"holds the index {rows.max()}, and its accessor has {len(array)} items")
        array = array.copy()
        array[rows] = self._window(sparse.child("values"), array.dtype, count, array.shape[1])
        return array

    def _slice(self, part: Part) -> memoryview:
        buffer = part.link("buffer", "buffers")
        if buffer.index not in self._buffers:
            inline = "uri" not in buffer and buffer.index == 0 and self._binary is not None
            self._buffers[buffer.index] = self._binary if inline else memoryview(self.files.read(buffer))  # type: ignore[assignment]
        data, start = self._buffers[buffer.index], part.integer("byteOffset", 0)
        end = start + part.integer("byteLength")
        if end > len(data):
            part.fail(f"ends at byte {end:,}, and {buffer.place} is cut short at {len(data):,}", advice="Get it again.")
        return data[start:end]
