"""Samples in OpenAL's memory.

A spatial voice is one mono source, which OpenAL places. A 2D voice is two stereo sources, each
with one side silent, that go straight to the speakers: OpenAL has no pan control, and placing the
sound instead would colour it under HRTF. Either way, each source has a buffer of its own.
"""

from dataclasses import dataclass
from typing import TypeAlias
from weakref import ref

import numpy as np

from ancon import Floats
from ancon_audio._clips.channels import to_stereo
from ancon_audio._clips.clip import AudioClip
from ancon_audio._openal import api
from ancon_audio._openal.api import al

# Bytes. Beyond it, idle buffers are evicted: a clip keeps its samples, and is quick to upload again.
_BUDGET = 64 * 2**20
_Key: TypeAlias = tuple[ref[AudioClip], bool]


def upload(samples: Floats, clip: AudioClip, spatial: bool) -> list[int]:
    """New buffers that hold `samples` of `clip`, one for each source of a voice."""
    stereo = to_stereo(samples, ogg_order=clip._ogg_order)
    if spatial:
        parts, layout = ((stereo[:, 0] + stereo[:, 1]) / 2)[None], api.AL_FORMAT_MONO_FLOAT32
    else:
        parts, layout = np.zeros((2, len(stereo), 2), np.float32), api.AL_FORMAT_STEREO_FLOAT32
        parts[0, :, 0], parts[1, :, 1] = stereo.T
    buffers = api.generate(al.alGenBuffers, len(parts))
    for buffer, part in zip(buffers, parts, strict=True):
        al.alBufferData(buffer, layout, part.ctypes.data, part.nbytes, clip.rate)
    return buffers


def delete(buffers: list[int]) -> None:
    al.alDeleteBuffers(*api.names(buffers))


@dataclass
class _Entry:
    buffers: list[int]
    size: int
    users: int = 0


class BufferCache:
    """The buffers of short clips, shared by the voices that play them. It keeps no clip alive."""

    def __init__(self) -> None:
        self.size = 0
        self._entries: dict[_Key, _Entry] = {}  # The least recently played comes first.
        self._dropped: list[ref[AudioClip]] = []  # A clip may be freed on any thread, with any context current.

    def take(self, clip: AudioClip, spatial: bool) -> list[int]:
        key = (ref(clip, self._dropped.append), spatial)
        entry = self._entries.pop(key, None)
        if entry is None:
            size = clip.frames * (4 if spatial else 16)
            self._trim(_BUDGET - size)
            entry = _Entry(upload(clip.samples, clip, spatial), size)
            self.size += size
        self._entries[key] = entry
        entry.users += 1
        return entry.buffers

    def give_back(self, clip: AudioClip, spatial: bool) -> None:
        self._entries[ref(clip), spatial].users -= 1

    @property
    def has_orphans(self) -> bool:
        return bool(self._dropped)

    def delete_orphans(self) -> None:
        """Delete the buffers of clips that are gone."""
        while self._dropped:
            gone = self._dropped.pop()
            for key in self._entries.keys() & {(gone, False), (gone, True)}:
                self._delete(key)

    def clear(self) -> None:
        self._trim(0)

    def _trim(self, size: int) -> None:
        while self.size > size and (key := next((key for key, one in self._entries.items() if not one.users), None)):
            self._delete(key)

    def _delete(self, key: _Key) -> None:
        entry = self._entries.pop(key)
        delete(entry.buffers)
        self.size -= entry.size
