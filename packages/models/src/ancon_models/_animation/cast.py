"""Every animator of one rig, advanced and posed in one pass."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, TransformTable
from ancon_models._animation.blending import blend, split
from ancon_models._animation.clip import Channel
from ancon_models._animation.records import Records
from ancon_models._animation.rig import Rig

if TYPE_CHECKING:
    from ancon_models._animation.animator import Animator
    from ancon_models._animation.voice import Voice

_POSE: tuple[Channel, ...] = ("position", "rotation", "scale")
_NOBODY = -1  # The occupant noted for a node that was already destroyed.


class Cast:
    """Python runs per animator only for its events, its root motion and blend shapes that change."""

    def __init__(self, rig: Rig, table: TransformTable) -> None:
        self.rig = rig
        self._table = table
        self._names = [name for channel in _POSE for name in rig.driven[channel]]
        shapes = rig.spans["weights"]
        self.members: Records[Animator] = Records(
            live=bool,  # Enabled, on an active entity.
            driving=bool,  # It has a clip, or had one until now and owes the rest pose.
            speed=float,
            running=bool,
            walks=bool,  # It has root motion.
            rows=(np.intp, len(self._names)),
            occupants=(np.int64, len(self._names)),
            shown=(np.float32, shapes.stop - shapes.start),  # The blend weights that it last gave its renderers.
        )
        # One per clip that an animator plays. `Voice` explains the fields.
        self.voices: Records[Voice] = Records(
            **dict.fromkeys(("member", "layer", "clip", "mask"), np.intp),
            **dict.fromkeys(("length", "time", "before", "rate", "ahead", "behind"), float),
            **dict.fromkeys(("weight", "source", "target", "progress", "haste", "gain"), float),
            loop=bool,
        )

    def join(self, animator: "Animator", nodes: Mapping[str, Entity]) -> int:
        member, entities = self.members.take(animator), [nodes[name] for name in self._names]
        rows = np.array([entity.row if entity.alive else 0 for entity in entities], np.intp)
        occupants = np.where(rows > 0, self._table.occupants(rows), _NOBODY)
        self.members.write(member, rows=rows, occupants=occupants, shown=np.nan)
        return member

    def update(self, dt: float) -> list[tuple[Entity, str, str]]:
        """Advance and pose. Returns the messages to send: the entity, the method and its argument."""
        members, voices = self.members, self.voices
        active = members["live"] & members["driving"]
        for member in members["walks"].nonzero()[0].tolist():
            members.owners[member]._forget_stride()
        if not active.any():
            return []
        moving, due = self._advance(dt, active)
        self.pose(active, moving)
        for member in np.flatnonzero(active & members["walks"]).tolist():
            members.owners[member]._stride()
        return [message for row in due.tolist() for message in voices.owners[row].pass_marks()]

    def _advance(self, dt: float, active: AnyArray) -> tuple[AnyArray, Rows]:
        """Returns whether each member's pose may have changed, and the voices that reached an event or their end."""
        members, voices = self.members, self.voices
        owners, time, before, target = voices["member"], voices["time"], voices["before"], voices["target"]
        sounding = (voices["weight"] > 0) | (target > 0)
        seconds = (active & members["running"])[owners] * sounding * dt
        steps = seconds * members["speed"][owners] * voices["rate"]
        before[:] = time
        time += steps
        np.copyto(time, np.minimum(np.maximum(time, 0), voices["length"]), where=~voices["loop"])
        moved = time != before
        fading = (voices["progress"] < 1) & (seconds > 0)
        if fading.any():
            progress = voices["progress"]
            np.minimum(progress + seconds * voices["haste"], 1, out=progress)
            progress[progress > 1 - 1e-9] = 1  # Fifteen frames of 1/60 are a quarter of a second.
            voices["weight"][:] = voices["source"] * (1 - progress) + target * progress
            moved |= fading
        moving = np.zeros_like(active)
        moving[owners[moved]] = True
        due = np.where(steps > 0, time >= voices["ahead"], (time <= voices["behind"]) & (steps < 0))
        return moving, np.flatnonzero(due)

    def pose(self, chosen: AnyArray, moving: AnyArray) -> None:
        """Write the pose of each member that is `chosen`."""
        members, voices = self.members, self.voices
        heard = np.flatnonzero((voices["weight"] > 0) & chosen[voices["member"]])
        heard = heard[np.lexsort((voices["member"][heard], voices["layer"][heard]))]
        posed, owners = np.flatnonzero(chosen), voices["member"][heard]
        time, length = voices["time"][heard], voices["length"][heard]
        samples = self.rig.sample(
            voices["clip"][heard], np.where(time == length, time, time % np.maximum(length, 1e-30)), length
        )
        weights = voices["weight"][heard] * voices["gain"][heard]
        layers, masks = voices["layer"][heard], voices["mask"][heard]
        poses = blend(self.rig, len(posed), samples, posed.searchsorted(owners), layers, weights, masks)
        self._write(posed, poses, ~moving[posed])
        self._show(posed, poses[:, self.rig.spans["weights"]])
        members["driving"][posed] = False
        members["driving"][voices["member"][(voices["weight"] > 0) | (voices["target"] > 0)]] = True

    def _write(self, posed: Rows, poses: Floats, still: AnyArray) -> None:
        all_rows = self.members["rows"].take(posed, 0)
        present = self._table.occupants(all_rows) == self.members["occupants"].take(posed, 0)
        resting, start = still.any(), 0
        for index, values in enumerate(split(self.rig, poses)):
            span = slice(start, start := start + values.shape[1])
            rows, wanted = all_rows[:, span], present[:, span]
            if resting and rows.size:  # Rewriting a held pose would redraw its shadows every frame.
                held = self._table.local_poses(rows[still].ravel())[index].reshape(-1, *values.shape[1:])
                wanted[still] &= (held != values[still]).any(axis=2)
            rows, values = (rows.ravel(), values) if wanted.all() else (rows[wanted], values[wanted])  # noqa: PLW2901
            if len(rows):
                self._table.set_local(rows, **{f"{_POSE[index]}s": values.reshape(len(rows), -1)})

    def _show(self, posed: Rows, weights: Floats) -> None:
        if weights.size:
            shown = self.members["shown"]
            changed = posed[(shown[posed] != weights).any(axis=1)]
            shown[posed] = weights
            for member in changed.tolist():
                self.members.owners[member]._show_shapes()
