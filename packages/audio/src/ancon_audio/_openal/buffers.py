"""Samples in OpenAL's memory.

A spatial voice is one mono source, which OpenAL places. A 2D voice is two stereo sources, each
with one side silent, that go straight to the speakers: OpenAL has no pan control, and placing the
sound instead would colour it under HRTF. Either way, each source has a buffer of its own.
"""

from collections import Counter
from typing import TypeAlias

import numpy as np

from ancon import Floats
from ancon_audio._clips.channels import to_stereo
from ancon_audio._clips.clip import AudioClip
from ancon_audio._openal import api
from ancon_audio._openal.api import al

_BUDGET = 64 * 2**20  # Bytes. Past it, idle buffers go: a clip keeps its samples, and is quick to upload again.
_Key: TypeAlias = tuple[AudioClip, bool]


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


class BufferCache:
    """The buffers of short clips, shared by the voices that play them."""

    def __init__(self) -> None:
        self.size = 0
        self._buffers: dict[_Key, list[int]] = {}  # The least recently played comes first.
        self._users: Counter[_Key] = Counter()

    def take(self, clip: AudioClip, spatial: bool) -> list[int]:
        key = (clip, spatial)
        buffers = self._buffers.pop(key, None)
        if buffers is None:
            self._trim(_BUDGET - _size(key))
            buffers = upload(clip.samples, clip, spatial)
            self.size += _size(key)
        self._buffers[key] = buffers
        self._users[key] += 1
        return buffers

    def give_back(self, clip: AudioClip, spatial: bool) -> None:
        self._users[clip, spatial] -= 1

    def clear(self) -> None:
        self._trim(0)

    def _trim(self, size: int) -> None:
        while self.size > size and (key := next((key for key in self._buffers if not self._users[key]), None)):
            delete(self._buffers.pop(key))
            del self._users[key]
            self.size -= _size(key)


def _size(key: _Key) -> int:
    clip, spatial = key
    return clip.frames * (4 if spatial else 16)
