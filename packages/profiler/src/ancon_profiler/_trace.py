"""Chrome's trace format, written as it goes so that a long run needs no more memory."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from ancon import ArgumentError, StateError, atomic_replace
from ancon_profiler._recorder import Marks
from ancon_profiler._report import Tally

_THREAD = '"pid":1,"tid":1'


class Trace:
    """A trace that is written to a temporary file, which replaces `path` only when it is complete."""

    def __init__(self, path: Path, title: str) -> None:
        self.tally = Tally()
        self._path = path.absolute()
        self._start: int | None = None
        self._stats: dict[str, float] = {}
        self._failure: OSError | None = None
        if self._path.is_dir() or self._path.suffix == ".py":
            raise ArgumentError(f"A trace would replace {path}. Name a file for it, such as trace.json.")
        self._draft = self._path.with_name(f"{self._path.name}.{os.getpid()}-{id(self):x}.part")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._draft.open("w", encoding="ascii")
        except OSError as error:
            raise ArgumentError(
                f"No trace can be written to {path}: {error.strerror}. Choose another place."
            ) from error
        name = f'{{"ph":"M","name":"process_name",{_THREAD},"args":{{"name":{json.dumps(title)}}}}}'
        self._file.write(f'{{"metadata":{{"ancon_trace_version":1}},"traceEvents":[\n{name}')

    def add(self, marks: Marks, stats: Mapping[str, float]) -> None:
        self.tally.add(marks)
        start = self._start = marks[0][1] if self._start is None else self._start
        events = [
            f'"ph":"E","ts":{(moment - start) / 1000}'
            if name is None
            else f'"ph":"B","ts":{(moment - start) / 1000},"name":{json.dumps(name)}'
            for name, moment in marks
        ]
        for name, value in stats.items():
            if self._stats.get(name) != value and value - value == 0:  # JSON has no NaN and no infinity.
                self._stats[name] = value
                counter = f'"name":{json.dumps(name)},"args":{{"value":{float(value)}}}'
                events.append(f'"ph":"C","ts":{(marks[-1][1] - start) / 1000},{counter}')
        try:
            if self._failure is None:
                self._file.write("".join([f",\n{{{event},{_THREAD}}}" for event in events]))
        except OSError as error:  # A full disk should not end the game.
            self._failure = error

    def finish(self) -> None:
        try:
            with self._file:
                if self._failure is not None:
                    raise self._failure
                self._file.write("\n]}\n")
            atomic_replace(self._draft, self._path)
        except OSError as error:
            self._draft.unlink(missing_ok=True)
            raise StateError(f"The trace {self._path} could not be written: {error.strerror}. Make room.") from error
