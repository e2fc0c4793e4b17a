"""Where tasks run: here, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, Self

import cloudpickle

from iterlearn.base import versions
from iterlearn.base.errors import InputError, brief
from iterlearn.results.pieces import Piece
from iterlearn.running.tasks import Task

if TYPE_CHECKING:
    from distributed import Client

Outcome = tuple[str, Piece | BaseException]
Running = dict[Future[Piece], tuple[str, bytes]]


def ship_by_value(definitions: Iterable[object]) -> None:
    """Send users' own code along with each task, since a worker may not have their files."""
    for definition in definitions:
        module = sys.modules.get(definition.__module__)
        file = getattr(module, "__file__", None)
        if module and file and "site-packages" not in file and module.__name__ != "__main__":
            cloudpickle.register_pickle_by_value(module)


def _perform(payload: bytes, expected: Mapping[str, str]) -> Piece:
    if others := versions.differences(expected):
        raise InputError(
            f"a worker has other versions, and would draw other numbers. The run has {others}. "
            "Install the same ones on every machine.",
            "scheduler",
        )
    task: Task = cloudpickle.loads(payload)
    return task()


class Workers:
    def __init__(self, count: int, scheduler: "str | Client | None") -> None:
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

    @property
    def is_local(self) -> bool:
        """Whether the tasks can reach this machine's files."""
        return self._scheduler is None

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
        self, tasks: Iterator[tuple[str, Task]], progress: Callable[[int], None]
    ) -> Iterator[Outcome]:
        """Each task's key with its piece or its error, as they finish."""
        if self.here:
            for key, task in tasks:
                try:
                    data = task(progress)
                except Exception as error:
                    yield key, error
                else:
                    yield key, data
            return
        with self._watching_the_scheduler():
            yield from self._elsewhere(tasks)

    def _elsewhere(self, tasks: Iterator[tuple[str, Task]]) -> Iterator[Outcome]:
        running: Running = {}
        for key, task in tasks:
            payload = cloudpickle.dumps(task)
            running[self._submit(payload)] = key, payload
            while len(running) >= self._window():
                yield from self._collect(running)
        while running:
            yield from self._collect(running)

    @contextmanager
    def _watching_the_scheduler(self) -> Iterator[None]:
        """Dask reports a lost scheduler in many ways. Each becomes one plain error."""
        try:
            yield
        except Exception as error:
            if self._client is None or self._reaches_scheduler():
                raise
            raise ConnectionError("the Dask scheduler was lost. Start it again") from error

    def _reaches_scheduler(self) -> bool:
        with suppress(Exception):
            if self._client.status == "running":
                return bool(self._client.sync(self._client.scheduler.identity, callback_timeout=5))
        return False

    def _window(self) -> int:
        return 2 * (
            self.count if self._client is None else max(sum(self._client.nthreads().values()), 2)
        )

    def _submit(self, payload: bytes) -> Future[Piece]:
        if self._executor is None:
            self._executor = (
                self._client.get_executor(pure=False) if self._client else self._processes()
            )
        try:
            return self._executor.submit(_perform, payload, dict(versions.versions()))  # type: ignore[no-any-return]
        except BrokenExecutor as error:
            refused: Future[Piece] = Future()
            refused.set_exception(error)
            return refused

    def _processes(self) -> Executor:
        import loky  # unlike the standard pool, it needs no __main__ guard in users' scripts

        theirs, ours = map(self._stack.enter_context, multiprocessing.Pipe(duplex=False))
        self._lifeline = ours  # never written to. However this process ends, it then closes
        executor: Executor = loky.ProcessPoolExecutor(
            self.count, timeout=10, initializer=follow_the_parent, initargs=(theirs,)
        )
        return executor

    def _collect(self, running: Running) -> Iterator[Outcome]:
        done, _ = wait(running, timeout=5, return_when=FIRST_COMPLETED)
        troubled = not done or any(future.cancelled() or future.exception() for future in done)
        if self._client and troubled and not self._reaches_scheduler():
            raise ConnectionError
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
            with suppress(Exception):  # a lost scheduler cannot be told
                local = {} if self._client else {"kill_workers": True}
                self._executor.shutdown(wait=False, **local)
            self._executor = None


def follow_the_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C for the parent to answer, and end when it ends."""

    def wait_and_exit() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
