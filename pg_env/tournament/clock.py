"""The clock in an entrant's process, which counts only the time that is the entrant's to use."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from numba.core import event

PATIENCE = 600.0  # seconds for any call where there is no time limit
LOADING_SECONDS = 120.0  # to import or construct an agent where there is one
BEAT = 0.05  # the seconds after which a thread looks at the clock again
_SHORTEST_PAUSE = 2 * BEAT


class Clock(event.Listener):
    """It stands still while the process is paused, Numba compiles, or pg_env imports.

    Args:
        wait: Tells the referee how many more seconds to wait for the answer.

    Attributes:
        seconds: What the current call may take, if there is a time limit.
    """

    def __init__(self, wait: Callable[[float], None]) -> None:
        self.seconds: float | None = None
        self._wait = wait
        self._lock = threading.Lock()
        self._looked_at = time.monotonic()
        self._cpu_seconds = time.process_time()
        self._paused = 0.0
        self._stops = 0
        self._started_at = 0.0
        self._stopped_at = 0.0

    def install(self) -> None:
        """Begin to notice pauses, compiling and imports. Only a tournament with a time limit needs this."""
        threading.Thread(target=self._beat, daemon=True).start()
        event.register("numba:compiler_lock", self)
        sys.meta_path.insert(0, _OwnImports(self))

    def start(self, seconds: float | None) -> None:
        """Begin to time a call."""
        self.seconds = seconds
        if seconds is not None:
            self._started_at = self._now()

    def used(self) -> float:
        """Return the seconds that the current call has taken, if it is timed."""
        return 0.0 if self.seconds is None else self._now() - self._started_at

    @property
    def is_running(self) -> bool:
        return self.seconds is not None and self._stops == 0

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Leave the block off the clock."""
        self._stop(LOADING_SECONDS)
        try:
            yield
        finally:
            self._resume()

    def on_start(self, _: event.Event) -> None:
        self._stop(PATIENCE)

    def on_end(self, _: event.Event) -> None:
        self._resume()

    def _stop(self, patience: float) -> None:
        self._stops += 1
        if self.seconds is None:
            return
        if self._stops == 1:
            self._stopped_at = self._now()
        if self._stops <= 2:  # Compiling may be part of loading.
            self._wait(patience)

    def _resume(self) -> None:
        self._stops -= 1
        if self.seconds is not None and self._stops == 0:
            self._started_at += self._now() - max(self._stopped_at, self._started_at)
            self._wait(self.seconds - self.used())

    def _beat(self) -> None:
        while True:
            time.sleep(BEAT)
            self._now()

    def _now(self) -> float:
        """Return the time less all pauses: the long gaps between two looks, in which no thread ran."""
        with self._lock:
            now = time.monotonic()
            cpu_seconds = time.process_time()
            idle = (now - self._looked_at) - (cpu_seconds - self._cpu_seconds)
            if idle > _SHORTEST_PAUSE:
                self._paused += idle
            self._looked_at = now
            self._cpu_seconds = cpu_seconds
            return now - self._paused


class _OwnImports:
    """An import hook that stops the clock for what pg_env imports late, such as ONNX Runtime."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if not (self._clock.is_running and _importer(sys._getframe(1)).partition(".")[0] == "pg_env"):
            return None
        for finder in sys.meta_path:
            spec = None if finder is self else finder.find_spec(name, path, target)
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _OffTheClock(spec.loader, self._clock)  # type: ignore[assignment]
                return spec
        return None


class _OffTheClock:
    """A loader that does another's work with the clock stopped."""

    def __init__(self, loader: Any, clock: Clock) -> None:
        self._loader = loader
        self._clock = clock

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        with self._clock.stopped():
            return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with self._clock.stopped():
            self._loader.exec_module(module)


def _importer(frame: FrameType | None) -> str:
    """Return the name of the module whose import has led to this frame."""
    while frame is not None:
        name = str(frame.f_globals.get("__name__"))
        if not name.startswith(("importlib", "_frozen_importlib")):
            return name
        frame = frame.f_back
    return ""
