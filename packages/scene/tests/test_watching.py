import pickle

import numpy as np
import pytest

from ancon_scene import AssetWatcher, Mesh, StandardMaterial, StorageBuffer, Texture

CHANGES = {
    "mesh": (lambda: Mesh.cube().copy(), lambda mesh: mesh.update(positions=mesh.positions * 2)),
    "material": (StandardMaterial, lambda material: setattr(material, "roughness", 0.1)),
    "texture": (lambda: Texture(np.zeros((1, 1), np.uint8)), lambda texture: setattr(texture, "filter", "nearest")),
    "buffer": (lambda: StorageBuffer(np.zeros(1, np.float32)), lambda buffer: buffer.update(buffer.data + 1)),
}


@pytest.mark.parametrize(("make", "change"), CHANGES.values(), ids=CHANGES)
def test_each_watcher_hears_of_a_change_while_it_keeps_its_watch(make, change):
    asset, other, first, second = make(), make(), AssetWatcher(), AssetWatcher()
    watches = [first.watch(other, "other"), first.watch(asset, "a"), second.watch(asset, "b")]
    change(asset)
    assert (first.changed, second.changed) == ({"a"}, {"b"})
    first.changed.clear()
    second.changed.clear()
    watches.pop()
    change(asset)
    assert (first.changed, second.changed) == ({"a"}, set())


def test_a_copy_is_not_watched():
    material, watcher = StandardMaterial(), AssetWatcher()
    _watch = watcher.watch(material, 1)
    for twin in (material.copy(), pickle.loads(pickle.dumps(material))):
        twin.metallic = 1
    assert not watcher.changed
