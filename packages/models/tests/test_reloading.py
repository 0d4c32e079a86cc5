import pytest

from ancon import App
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import Mesh, MeshRenderer


def arm(mesh, reach, *more):
    nodes = [ModelNode("Arm", parts=[(mesh, None)]), ModelNode("Hand", parent="Arm"), *more]
    return Model(nodes, [Clip("Reach", [Track("Hand", "position", [0, 1], [(0, 0, 0), (reach, 0, 0)])])])


def test_instances_follow_a_reloaded_model_and_keep_their_state():
    with App(headless=True, plugins=["models"]) as app:
        model = arm(Mesh.cube(), 1, ModelNode("Old"))
        entity = app.world.spawn(ModelInstance(model), Animator("Reach"))
        nodes, layer = dict(entity[ModelInstance].nodes), entity[Animator].add_layer("Hand")
        sword = app.world.spawn(parent=nodes["Hand"])
        nodes["Arm"].transform.position = (0, 7, 0)
        app.step(0.25)

        model.reload(arm(Mesh.sphere(), 10, ModelNode("New", parent="Hand")), app)
        app.step(0.25)
        assert [renderer.mesh for renderer in app.world.components(MeshRenderer)] == [Mesh.sphere()]
        assert list(sword.transform.world_position) == pytest.approx([5, 7, 0])
        assert (nodes["Old"].alive, app.world.find("New").parent) == (False, nodes["Hand"])
        assert entity[Animator].layers[1] is layer
