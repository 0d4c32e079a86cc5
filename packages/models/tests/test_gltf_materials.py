"""The KHR_materials extensions, and variants."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, AssetError, Key
from ancon_models import Model, ModelInstance, ModelNode
from ancon_models._viewer import VariantChooser
from ancon_scene import Mesh, MeshRenderer, StandardMaterial, to_linear

VARIANTS = "KHR_materials_variants"
NUMBERS = [
    ("anisotropy", "anisotropyStrength", 0.6, "anisotropy", 0.6),
    ("anisotropy", "anisotropyRotation", math.pi / 2, "anisotropy_rotation", 90),
    ("clearcoat", "clearcoatFactor", 1.01, "clearcoat", 1),
    ("clearcoat", "clearcoatRoughnessFactor", 0.3, "clearcoat_roughness", 0.3),
    ("dispersion", "dispersion", 2, "dispersion", 2),
    ("ior", "ior", 0, "ior", 0),
    ("iridescence", "iridescenceFactor", 0.7, "iridescence", 0.7),
    ("iridescence", "iridescenceIor", 1.8, "iridescence_ior", 1.8),
    ("iridescence", "iridescenceThicknessMinimum", 700, "iridescence_thickness_min", 700),
    ("iridescence", "iridescenceThicknessMaximum", 200, "iridescence_thickness", 200),
    ("sheen", "sheenRoughnessFactor", 0.2, "sheen_roughness", 0.2),
    ("specular", "specularFactor", 0.4, "specular", 0.4),
    ("transmission", "transmissionFactor", 0.9, "transmission", 0.9),
    ("volume", "thicknessFactor", 3, "thickness", 3),
    ("volume", "attenuationDistance", 5, "attenuation_distance", 5),
]
MAPS = [
    ("anisotropy", "anisotropyTexture", "anisotropy_map"),
    ("clearcoat", "clearcoatTexture", "clearcoat_map"),
    ("clearcoat", "clearcoatRoughnessTexture", "clearcoat_roughness_map"),
    ("clearcoat", "clearcoatNormalTexture", "clearcoat_normal_map"),
    ("iridescence", "iridescenceTexture", "iridescence_map"),
    ("iridescence", "iridescenceThicknessTexture", "iridescence_thickness_map"),
    ("sheen", "sheenColorTexture", "sheen_color_map"),
    ("sheen", "sheenRoughnessTexture", "sheen_roughness_map"),
    ("specular", "specularTexture", "specular_map"),
    ("specular", "specularColorTexture", "specular_color_map"),
    ("transmission", "transmissionTexture", "transmission_map"),
    ("volume", "thicknessTexture", "thickness_map"),
]


def load(app, gltf, **extensions):
    named = {f"KHR_materials_{name}": fields for name, fields in extensions.items()}
    gltf.json["extensionsUsed"] = gltf.json["extensionsRequired"] = list(named)
    gltf.node(name="Only", mesh=gltf.mesh(material=gltf.add("materials", extensions=named)))
    return app.assets.load(gltf.save(), Model).nodes["Only"].parts[0][1]


def test_each_value_reaches_its_field_with_no_warning(app, gltf, caplog):
    extensions = {name: {} for name, *_ in NUMBERS}
    for name, key, value, _, _ in NUMBERS:
        extensions[name][key] = value
    for number, (name, key, _) in enumerate(MAPS):
        moved = {"KHR_texture_transform": {"offset": [number, 0]}}
        extensions[name][key] = {"index": gltf.texture((number, 0, 0)), "texCoord": 1, "scale": 2, "extensions": moved}
    extensions["sheen"]["sheenColorFactor"] = extensions["volume"]["attenuationColor"] = [0.1, 0.2, 0.3]
    extensions["specular"]["specularColorFactor"] = [4, 2, 1]
    made = load(app, gltf, **extensions)
    assert [getattr(made, field) for *_, field, _ in NUMBERS] == pytest.approx([value for *_, value in NUMBERS])
    maps = [getattr(made, field) for *_, field in MAPS]
    assert [(one.texture.pixels[0, 0, 0], one.offset[0], one.uv_set) for one in maps] == [(n, n, 1) for n in range(12)]
    assert [*to_linear(made.sheen_color), *to_linear(made.attenuation_color)] == pytest.approx([0.1, 0.2, 0.3] * 2)
    assert to_linear(made.specular_color) * made.specular_color_intensity == pytest.approx([4, 2, 1])
    assert (made.clearcoat_normal_scale, made.alpha_mode, caplog.messages) == (2, "opaque", [])


def test_empty_extensions_ask_for_nothing(app, gltf):
    assert load(app, gltf, **{name: {} for name, *_ in NUMBERS}).extensions == {"sheen_roughness": 0}


@pytest.mark.parametrize("distance", [None, 0, 3.4028235e38, 1.7976931348623157e308])
def test_a_volume_with_no_end_to_its_distance_absorbs_nothing(app, gltf, distance):
    made = load(app, gltf, volume={"attenuationColor": [1, 0, 0], "attenuationDistance": distance})
    assert tuple(made.attenuation_color) == (1, 1, 1)


def test_specular_glossiness_keeps_its_colours_and_maps(app, gltf, caplog):
    maps = {
        "diffuseTexture": {"index": gltf.texture()},
        "specularGlossinessTexture": {"index": gltf.texture((0, 9, 0))},
    }
    fields = {"diffuseFactor": [0.1, 0.2, 0.3, 0.5], "specularFactor": [1, 0.7, 0.3], "glossinessFactor": 0.6}
    made = load(app, gltf, pbrSpecularGlossiness=fields | maps)
    numbers = *to_linear(made.color), *to_linear(made.specular_color), made.roughness, made.metallic, made.ior
    assert numbers == pytest.approx((0.1, 0.2, 0.3, 0.5, 1, 0.7, 0.3, 0.4, 0, 0))
    assert made.specular_color_map == made.glossiness_map != made.color_map
    assert (made.glossiness_map.texture.pixels[0, 0].tolist(), caplog.messages) == ([0, 9, 0], [])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(NUMBERS + MAPS), st.floats() | st.integers() | st.text(max_size=2) | st.lists(st.none()))
def test_any_value_is_taken_or_blamed_on_its_place(new_gltf, field, value):
    with App(headless=True, plugins=["models"]) as app:
        try:
            made = load(app, new_gltf(), **{field[0]: {field[1]: value}})
        except AssetError as error:
            made = str(error)
    assert isinstance(made, StandardMaterial) or f"KHR_materials_{field[0]}" in made or "JSON" in made


@pytest.fixture
def shoe(gltf):
    """Its sole is the same in every variant, and "Bare" changes nothing."""
    for name in ("Grey", "Red", "Blue", "Sole"):
        gltf.add("materials", name=name, pbrMetallicRoughness={"baseColorTexture": {"index": gltf.texture()}})
    gltf.json["extensions"] = {VARIANTS: {"variants": [{"name": name} for name in ("Day", "Night", "Bare", "Day")]}}
    mappings = [{"material": 2, "variants": [1]}, {"material": 1, "variants": [0, 3]}]
    gltf.node(name="Shoe", mesh=gltf.mesh(material=3))
    primitives = gltf.json["meshes"][0]["primitives"]
    primitives.append(primitives[0] | {"material": 0, "extensions": {VARIANTS: {"mappings": mappings}}})
    return gltf


def worn(entity):
    return [renderer.material.name for renderer in entity.get_all_in_children(MeshRenderer)]


def test_each_instance_wears_its_own_variant(app, shoe, caplog):
    path = shoe.save()
    plain, night = (app.world.spawn(ModelInstance(path, variant=name)) for name in (None, "Night"))
    assert (worn(plain), worn(night), caplog.messages) == (["Sole", "Grey"], ["Sole", "Blue"], [])
    assert len(set(plain[ModelInstance].model.variants)) == 4
    for name, upper in (("Day", "Red"), ("Bare", "Grey"), ("Night", "Blue"), (None, "Grey")):
        night[ModelInstance].variant = name
        assert (worn(night), worn(plain)) == (["Sole", upper], ["Sole", "Grey"])
    night.get_all_in_children(MeshRenderer)[1].material = StandardMaterial(name="Own")
    night[ModelInstance].variant = "Day"
    assert worn(night) == ["Sole", "Own"]


def test_a_wrong_variant_is_refused_and_changes_nothing(app, shoe, spawn):
    entity = spawn(shoe.save())
    with pytest.raises(ArgumentError, match=r"no variant 'Nigt'.*'Night'\?"):
        entity[ModelInstance].variant = "Nigt"
    with pytest.raises(ArgumentError, match="no variant 'Nigt'"):
        app.world.spawn(ModelInstance(shoe.save(), variant="Nigt"))
    assert (entity[ModelInstance].variant, len(app.world.components(MeshRenderer))) == (None, 2)
    with pytest.raises(ArgumentError, match="2 materials for 1 parts"):
        ModelNode("Box", parts=[(Mesh.cube(), None)], variants={"Red": [None, None]})
    shoe.json["extensions"][VARIANTS]["variants"].pop()
    with pytest.raises(AssetError, match=r"mappings\[1\]\.variants\[1\] is 3"):
        spawn(shoe.save())


def test_the_viewer_goes_round_the_variants(app, shoe, spawn):
    entity, seen = spawn(shoe.save(), VariantChooser()), []
    for _ in range(5):
        app.input.press(Key.V)
        app.step()
        app.input.release(Key.V)
        app.step()
        seen.append(entity[ModelInstance].variant)
    assert seen == [*entity[ModelInstance].model.variants, None]
