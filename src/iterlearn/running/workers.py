"""Where tasks run: here, in worker processes, or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from typing import Any, Self

import cloudpickle

from iterlearn.base.errors import InputError, brief
from iterlearn.running.tasks import Task

Outcome = tuple[Any, bytes | BaseException]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ship_by_value(definitions: Iterable[Any]) -> None:
    """Send users' own code along with each task, since a worker may not have their files."""
    for definition in definitions:
        module = sys.modules.get(definition.__module__)
        file = getattr(module, "__file__", None)
        if module and file and "site-packages" not in file and module.__name__ != "__main__":
            cloudpickle.register_pickle_by_value(module)


def _perform(payload: bytes) -> bytes:
    return cloudpickle.loads(payload)()  # type: ignore[no-any-return]


class Workers:
    def __init__(self, count: int, scheduler: Any) -> None:
        if not 1 <= count <= 1024:
            raise InputError("must be from 1 to 1,024.", "workers")
        if scheduler is not None and count > 1:
            raise InputError(
                "does not go with a scheduler, which has its own. Remove it.", "workers"
            )
        self.count, self._scheduler, self._stack = count, scheduler, ExitStack()
        self._client: Any = None
        self._executor: Any = None

    @property
    def here(self) -> bool:
        return self.count == 1 and self._scheduler is None

    def __enter__(self) -> Self:
        self._client = self._scheduler
        if isinstance(self._scheduler, str):
            try:
                from distributed import Client
            except ImportError:
                raise InputError('needs Dask. Run pip install ".[cluster]".', "scheduler") from None
            try:
                client = Client(self._scheduler, timeout="10s", set_as_default=False)
            except (OSError, ValueError) as error:
                problem = f"cannot be reached ({brief(str(error))}). Start `dask scheduler` there."
                raise InputError(problem, "scheduler") from None
            self._client = self._stack.enter_context(client)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._stack.close()

    def outcomes(
        self, tasks: Iterator[tuple[Any, Task]], progress: Callable[[int], None]
    ) -> Iterator[Outcome]:
        """Each task's key with its bytes or its error, as they finish."""
        if self.here:
            for key, task in tasks:
                try:
                    data = task(progress)
                except Exception as error:
                    yield key, error
                else:
                    yield key, data
            return
        running: dict[Future[bytes], tuple[Any, bytes]] = {}
        for key, task in tasks:
            payload = cloudpickle.dumps(task)
            running[self._submit(payload)] = key, payload
            while len(running) >= self._window():
                yield from self._collect(running)
        while running:
            yield from self._collect(running)

    def _window(self) -> int:
        return 2 * (
            self.count if self._client is None else max(sum(self._client.nthreads().values()), 2)
        )

    def _submit(self, payload: bytes) -> "Future[bytes]":
        if self._executor is None:
            import loky  # unlike the standard pool, it needs no __main__ guard in users' scripts

            self._executor = (
                loky.ProcessPoolExecutor(self.count, timeout=10, initializer=_leave_interrupts)
                if self._client is None
                else self._client.get_executor(pure=False)
            )
        try:
            return self._executor.submit(_perform, payload)  # type: ignore[no-any-return]
        except BrokenExecutor as error:
            refused: Future[bytes] = Future()
            refused.set_exception(error)
            return refused

    def _collect(self, running: dict[Future[bytes], tuple[Any, bytes]]) -> Iterator[Outcome]:
        done, _ = wait(running, return_when=FIRST_COMPLETED)
        broken = any(isinstance(future.exception(), BrokenExecutor) for future in done)
        for future in list(running) if broken else done:
            key, payload = running.pop(future)
            if isinstance(future.exception(), BrokenExecutor):
                # A dead process fails every task in its pool. Alone, only the guilty one fails.
                self._stop()
                future = self._submit(payload)
            yield key, future.exception() or future.result()
        if broken:
            self._stop()

    def _stop(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(wait=False, **({} if self._client else {"kill_workers": True}))
            self._executor = None


def _leave_interrupts() -> None:
    """Ctrl-C reaches every process. The parent alone should answer it."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
