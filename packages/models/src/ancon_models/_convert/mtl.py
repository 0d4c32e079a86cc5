"""The materials of an MTL file. Assimp skips most options of a map, without a warning."""

import re
from dataclasses import replace

from ancon_models._convert.source import Slot, SourceMap, SourceMaterial, is_tinted, roughness_of

_SLOTS: dict[str, Slot] = {
    "map_kd": "color",
    "map_d": "opacity",
    "map_opacity": "opacity",
    "map_ke": "emissive",
    "map_emissive": "emissive",
    "norm": "normal",
    "map_kn": "normal",
    "bump": "bump",
    "map_bump": "bump",
    "map_ns": "roughness",
    "map_pr": "roughness",
    "map_pm": "metallic",
}
_NUMBERS = ("kd", "ke", "ka", "ks", "tf", "d", "tr", "ns", "ni", "pr", "pm", "illum", "sharpness")
_IMPLIED = ("pcr", "anisor", "map_aat")  # They only qualify an effect that has its own warning, or ask for filtering.
_USUAL_SHARPNESS = 60
_EFFECTS = {"ps": "sheen", "pc": "clear coat", "aniso": "anisotropy"}
_OTHER_MAPS = {
    "map_ks": "specular",
    "map_ka": "ambient",
    "disp": "displacement",
    "map_disp": "displacement",
    "refl": "reflection",
    "map_refl": "reflection",
    "map_ps": "sheen",
}
_PLAIN_MODELS = (0, 1, 2, 4, 9)  # Values of illum. Maya writes 4, for glass, on every material.
_CHANNELS = {"r": "R", "g": "G", "b": "B", "m": "A", "l": "L"}
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?"
# Before the file's name or, from Maya, after it.
_OPTION = re.compile(
    rf"(?<!\S)-(?:(imfchan|type|colorspace)\s+(\S+)|([a-z_]+)\s+(on|off|{_NUMBER}(?:\s+{_NUMBER}){{0,2}}))(?!\S)",
    re.IGNORECASE,
)
_DEFAULT_OPTIONS = {"blendu": "on", "blendv": "on", "cc": "off"}


def read_mtl(text: str) -> dict[str, SourceMaterial]:
    """By name."""
    blender = "blender" in text.partition("\n")[0].lower()
    statements: dict[str, dict[str, tuple[str, str]]] = {}
    current: dict[str, tuple[str, str]] = {}
    for line in text.split("\n"):
        keyword, rest = (*line.strip().split(None, 1), "", "")[:2]
        if keyword.lower() == "newmtl":
            current = statements.setdefault(rest, {})
        elif keyword and not keyword.startswith("#"):
            current[keyword.lower()] = keyword, rest
    return {name: _material(name, lines, blender) for name, lines in statements.items()}


def _material(name: str, lines: dict[str, tuple[str, str]], blender: bool) -> SourceMaterial:
    material, numbers = SourceMaterial(name), dict[str, list[float]]()
    for key, (keyword, rest) in lines.items():
        values = _numbers(rest.partition("#")[0])
        if key in _NUMBERS and values:
            numbers[key] = (values * 3)[:3]  # One number stands for a grey.
        elif key in _SLOTS or (blender and key in ("map_refl", "refl")):
            _add_map(material, key, rest, lines, blender)
        elif key in _EFFECTS:
            material.omitted += [f"its {_EFFECTS[key]} ({keyword})"] if any(values) else []
        elif key not in _IMPLIED and (key, rest) != ("map_ka", lines.get("map_kd", ("", ""))[1]):
            written = f"the statement {keyword[:40]}" + (f" {rest[:40]}" if key in _NUMBERS else "")
            material.omitted.append(f"its {_OTHER_MAPS[key]} map ({keyword})" if key in _OTHER_MAPS else written)
    first = {key: values[0] for key, values in numbers.items()}
    material.color = tuple(numbers.get("kd", material.color))
    material.emissive = tuple(numbers.get("ke", material.emissive))
    if "emissive" in material.maps and any(material.emissive):
        material.maps["emissive"] = replace(material.maps["emissive"], factor=material.emissive)
    material.roughness = first.get("pr", roughness_of(first.get("ns", 0), 1000))
    model = first.get("illum", 2)
    mirror = blender and model in (3, 6)  # Then Blender has put the metalness in Ka.
    material.metallic = first.get("pm", first.get("ka", 1) if mirror else 0)
    material.unlit = model == 0
    if model not in _PLAIN_MODELS and not mirror and "pm" not in first:
        material.omitted.append(f"the traced reflections or refraction of illum {model:g}")
    material.opacity = _opacity(first, material)
    material.omitted += _ignored_numbers(numbers, material)
    return material


def _ignored_numbers(numbers: dict[str, list[float]], material: SourceMaterial) -> list[str]:
    """Exporters write these on every material, so only values that are none of their defaults count."""
    grey, filters, index = [0.0] * 3, numbers.get("tf", [1.0] * 3), numbers.get("ni", [1.0])[0]
    dims = filters[0] not in (0, 1) and abs(filters[0] - material.opacity) > 0.01
    asked = {
        "its transmission filter (Tf)": dims or is_tinted(filters),
        "its specular colour (Ks)": is_tinted(numbers.get("ks", grey)) and not material.metallic,
        "its index of refraction (Ni)": material.opacity < 1 and index > 1.01 and not 1.44 <= index <= 1.56,
        "the sharpness of its reflections": numbers.get("sharpness", grey)[0] not in (0, _USUAL_SHARPNESS),
    }
    return [what for what, wanted in asked.items() if wanted]


def _opacity(first: dict[str, float], material: SourceMaterial) -> float:
    """Tr should be 1 - d, but some exporters write d there."""
    opacity = first.get("d", 1 - first.get("tr", 0))
    if opacity > 0 or ("d" in first and first.get("tr", 1) == 1 and "opacity" not in material.maps):
        return opacity
    if "opacity" not in material.maps:
        material.omitted.append("its Tr, which may mean solid or clear (write d 0 for clear)")
    return 1


def _add_map(material: SourceMaterial, key: str, rest: str, lines: dict[str, tuple[str, str]], blender: bool) -> None:
    rest = re.sub(r'(\.\w{3,4}"?)\s+#.*', r"\1", rest)
    options = {(word or number).lower(): a or b for word, a, number, b in _OPTION.findall(rest)}
    options = {name: value.lower() for name, value in options.items() if _DEFAULT_OPTIONS.get(name) != value.lower()}

    def pair(option: str, *defaults: float) -> tuple[float, float]:
        values = _numbers(options.pop(option, ""))
        first, second = (*values, *defaults[len(values) :])[:2]
        return first, second

    slot, (base, gain) = _SLOTS.get(key, "metallic"), pair("mm", 0, 1)
    if key == "map_ns" and "map_pr" in lines:
        return
    if key == "map_ns" and not blender:  # It is glossiness, except in Blender's files.
        base, gain = 1 - base, -gain
    wrap = "clamp" if options.pop("clamp", "") == "on" else "repeat"
    use = SourceMap(_OPTION.sub("", rest).strip(), scale=pair("s", 1, 1), offset=pair("o", 0, 0), remap=(base, gain))
    use = replace(use, wrap=(wrap, wrap), nearest="blendu" in options and "blendv" in options)
    if use.nearest:
        del options["blendu"], options["blendv"]
    if options.get("imfchan") in _CHANNELS and slot in ("opacity", "roughness", "metallic", "bump"):
        use = replace(use, channel=_CHANNELS[options.pop("imfchan")])
    if slot in ("normal", "bump"):
        material.normal_scale = pair("bm", material.normal_scale, 0)[0]
    for name, value in options.items():
        if name != "bm" and (name not in ("t", "boost") or any(_numbers(value))):
            material.omitted.append(f"the option -{name} of {lines[key][0]}")
    if use.path:
        material.maps[slot] = use


def _numbers(text: str) -> list[float]:
    """Parse a list of numbers; empty unless every item is one. Some exporters write their locale's decimal comma."""
    words = [word.rstrip(",;f") for word in text.split()]
    valid = all(re.fullmatch(_NUMBER, word, re.IGNORECASE) for word in words)
    return [max(-1e30, min(float(word.replace(",", ".")), 1e30)) for word in words] if valid else []
