"""A behaviour that its owner's client runs ahead of the server."""

from typing import Any

from ancon import ArgumentError, Behaviour, disallow_multiple
from ancon_net._errors import NetError
from ancon_net._limits import MAX_COMMAND_BYTES
from ancon_net._replicated import Replicated
from ancon_net._schema import marked, schema_of
from ancon_net._session import CurrentSession, Session


@disallow_multiple
class Predicted(Behaviour):
    """Moves its entity by its owner's input: at once on their client, and authoritatively on the server.

    Define `read_input` and `simulate`. All that `simulate` keeps from step to step must be the entity's position, its
    rotation, or a `synced` field of this class.
    """

    __slots__ = ()
    plugin = "net"
    _ancon_predicted = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        marked[cls] = None

    def read_input(self) -> Any:
        """Called once in each fixed step, for the owner alone. Return what `simulate` is to be given."""
        raise NetError(f"{type(self).__name__} extends Predicted, so it must define read_input().")

    def simulate(self, command: Any, dt: float) -> None:
        """Do one fixed step. Annotate `command`, as for an `@rpc`: that is all that checks a client's input."""
        raise NetError(f"{type(self).__name__} extends Predicted, so it must define simulate(command, dt).")

    @property
    def replaying(self) -> bool:
        """Whether `simulate` is replaying a step after a correction, in which case it should not play sounds again."""
        return getattr(self.app[CurrentSession].session, "replaying", False)

    def _runs(self) -> bool:
        return self.attached and self.enabled and self.entity.alive and self.entity.active_in_hierarchy

    def _is_mine(self) -> bool:
        replicated = self.entity.get(Replicated)
        return replicated is None or replicated.mine

    def _read_command(self, session: Session) -> bytes:
        codec = schema_of(type(self)).command
        assert codec is not None
        data = codec.encode(self.read_input(), session)
        if len(data) > MAX_COMMAND_BYTES:
            raise ArgumentError(
                f"What {type(self).__name__}.read_input returns takes {len(data)} bytes, and the limit is "
                f"{MAX_COMMAND_BYTES}. Send the rest with an @rpc."
            )
        return data

    def _step(self, session: Session, dt: float) -> None:
        command = self.read_input()
        codec = schema_of(type(self)).command
        assert codec is not None
        codec.encode(command, session)  # Encode it anyway, so that the host also sees an invalid command.
        self.simulate(command, dt)
