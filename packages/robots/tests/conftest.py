import itertools

import pytest

from ancon_robots import Robot


class Urdf:
    """Writes small robots."""

    def __init__(self, app, folder):
        self.app, self.folder, self._numbers = app, folder, itertools.count()

    @staticmethod
    def link(name, mass=1, at="0 0 0", shape='<sphere radius="0.05"/>'):
        origin = f'<origin xyz="{at}"/>'
        inertial = f'<inertial>{origin}<mass value="{mass}"/><inertia ixx="0.01" iyy="0.01" izz="0.01"/></inertial>'
        shapes = "".join(f"<{tag}>{origin}<geometry>{shape}</geometry></{tag}>" for tag in ("visual", "collision"))
        return f'<link name="{name}">{inertial}{shapes if shape else ""}</link>\n'

    @staticmethod
    def joint(name, parent, child, kind="continuous", at="0 0 0", axis="0 0 1", more=""):
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        return f'<joint name="{name}" type="{kind}">{ends}<origin xyz="{at}"/><axis xyz="{axis}"/>{more}</joint>\n'

    def write(self, *parts, top="robot"):
        path = self.folder / f"robot{next(self._numbers)}.xml"
        path.write_text(f"<{top}>\n{''.join(parts)}</{top}>", "utf-8")
        return path

    def spawn(self, *parts, top="robot", position=None, **options):
        return self.app.world.spawn(Robot(self.write(*parts, top=top), **options), position=position)[Robot]

    def lever(self, axis="0 0 1", kind="continuous", more="", **options):
        """2 kg, half a metre out along X: 0.51 kg m² about its hinge."""
        parts = self.link("base", shape=""), self.link("tip", 2, "0.5 0 0")
        return self.spawn(*parts, self.joint("hinge", "base", "tip", kind, axis=axis, more=more), fixed=True, **options)

    def arm(self):
        """A waist, a shoulder and an elbow, which the file lists in another order."""
        links = [self.link("base", 5), self.link("waist", shape="")]
        links += [self.link(name, at="0 0 0.25") for name in ("upper", "fore")]
        limit = '<limit lower="-2.5" upper="2.5" effort="100" velocity="5"/>'
        joints = [
            self.joint("elbow", "upper", "fore", "revolute", "0 0 0.5", "0 1 0", limit),
            self.joint("turn", "base", "waist", "revolute", "0 0 0.2", "0 0 1", limit),
            self.joint("shoulder", "waist", "upper", "revolute", "0 0 0", "0 1 0", limit),
            self.joint("wrist", "fore", "hand", "fixed", "0 0 0.5"),
        ]
        return self.write(*links, '<link name="hand"/>', *joints)


@pytest.fixture
def app(make_app, tmp_path):
    return make_app(plugins=["robots"], assets=tmp_path)


@pytest.fixture
def urdf(app, tmp_path):
    return Urdf(app, tmp_path)


@pytest.fixture
def arm(app, urdf):
    return app.world.spawn("Arm", Robot(urdf.arm(), fixed=True))[Robot]
