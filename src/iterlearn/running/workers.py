"""Runs tasks in this process, in worker processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Self

import cloudpickle

from iterlearn.base import versions
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import announce
from iterlearn.results.pieces import Piece
from iterlearn.running.shipping import pickled
from iterlearn.running.tasks import Task

if TYPE_CHECKING:
    from distributed import Client

Outcome = tuple[str, Piece | BaseException]  # a task's key, with its output or its error
Running = dict[Future[Piece], tuple[str, bytes]]  # each pending task's key and pickled form


def _perform(payload: bytes, expected: Mapping[str, str]) -> Piece:
    """Unpickle and run a task, if this worker has the `expected` package versions."""
    if differences := versions.differences(expected):
        raise InputError(
            f"a worker has other versions, and would draw other numbers. "
            f"The run has {differences}. Install the same ones on every machine.",
            "scheduler",
        )
    task: Task = cloudpickle.loads(payload)
    return task()


class Workers:
    """A context manager that runs tasks on `count` processes, or through a Dask `scheduler`.

    With a count of 1 and no scheduler, the tasks run in this process.
    """

    def __init__(self, count: int, scheduler: "str | Client | None") -> None:
        if not 1 <= count <= 1024:
            raise InputError("must be from 1 to 1,024.", "workers")
        if scheduler is not None and count > 1:
            raise InputError(
                "does not go with a scheduler, which has its own. Remove it.", "workers"
            )
        self.count, self._scheduler, self._stack = count, scheduler, ExitStack()
        self._client: Client | None = None
        self._executor: Executor | None = None
        self._had_no_workers = False

    @property
    def in_this_process(self) -> bool:
        return self.count == 1 and self._scheduler is None

    @property
    def is_local(self) -> bool:
        """Whether the tasks can reach this machine's files."""
        return self._scheduler is None

    def __enter__(self) -> Self:
        """Connect to the Dask scheduler, if its address was given."""
        if not isinstance(self._scheduler, str):
            self._client = self._scheduler
        else:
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
        """Run the (key, task) pairs, and yield each key with its output or error as it finishes.

        Only tasks that run in this process report their steps to `progress`.
        """
        if self.in_this_process:
            for key, task in tasks:
                try:
                    piece = task(progress)
                except Exception as error:
                    yield key, error
                else:
                    yield key, piece
            return
        with self._watching_the_scheduler():
            yield from self._outcomes_from_workers(tasks)

    def _outcomes_from_workers(self, tasks: Iterator[tuple[str, Task]]) -> Iterator[Outcome]:
        """Send tasks to the workers a few at a time, and yield their outcomes as they finish."""
        running: Running = {}
        for key, task in tasks:
            payload = pickled(task)
            running[self._submit(payload)] = key, payload
            while len(running) >= self._most_pending():
                yield from self._collect(running)
        while running:
            yield from self._collect(running)

    @contextmanager
    def _watching_the_scheduler(self) -> Iterator[None]:
        """Turn an error in the block into one `ConnectionError` if the Dask scheduler was lost."""
        try:
            yield
        except Exception as error:
            if self._client is None or self._reaches_scheduler():
                raise
            raise ConnectionError("the Dask scheduler was lost. Start it again") from error

    def _reaches_scheduler(self) -> bool:
        """Return whether the Dask scheduler answers within five seconds."""
        client = self._client
        with suppress(Exception):
            if client is not None and client.scheduler is not None and client.status == "running":
                return bool(client.sync(client.scheduler.identity, callback_timeout=5))
        return False

    def _most_pending(self) -> int:
        """Return how many tasks may be pending at once, which is two for each worker thread."""
        if self._client is None:
            return 2 * self.count
        cluster_threads: int = sum(self._client.nthreads().values())
        return 2 * max(cluster_threads, 2)

    def _submit(self, payload: bytes) -> Future[Piece]:
        """Send a pickled task to the workers, starting them if need be.

        If the pool is broken, the error is put in the returned future and is not raised.
        """
        if self._executor is None:
            self._executor = (
                self._client.get_executor(pure=False) if self._client else self._start_processes()
            )
        try:
            return self._executor.submit(_perform, payload, dict(versions.versions()))
        except BrokenExecutor as error:
            refused: Future[Piece] = Future()
            refused.set_exception(error)
            return refused

    def _start_processes(self) -> Executor:
        """Start a pool of local worker processes that exit when this process does."""
        import loky  # unlike the standard pool, it needs no __main__ guard in users' scripts

        reading_end, writing_end = map(
            self._stack.enter_context, multiprocessing.Pipe(duplex=False)
        )
        # Nothing is written to the pipe. It closes however this process ends, and workers see that.
        self._pipe_to_workers = writing_end
        executor: Executor = loky.ProcessPoolExecutor(
            self.count, timeout=10, initializer=follow_the_parent, initargs=(reading_end,)
        )
        return executor

    def _collect(self, running: Running) -> Iterator[Outcome]:
        """Wait up to five seconds, then take finished tasks from `running` and yield outcomes."""
        self._announce_if_no_workers()
        done, _ = wait(running, timeout=5, return_when=FIRST_COMPLETED)
        troubled = not done or any(future.cancelled() or future.exception() for future in done)
        if self._client and troubled and not self._reaches_scheduler():
            raise ConnectionError
        broken = any(isinstance(future.exception(), BrokenExecutor) for future in done)
        for future in list(running) if broken else done:
            key, payload = running.pop(future)
            if isinstance(future.exception(), BrokenExecutor):
                # A dead process fails every task in its pool, so each is retried alone to find
                # the one that killed it.
                self._stop()
                future = self._submit(payload)
            yield key, future.exception() or future.result()
        if broken:
            self._stop()

    def _announce_if_no_workers(self) -> None:
        """Say so once when the Dask scheduler has no workers, which may yet be on their way."""
        if self._client is None or self._client.scheduler is None:
            return
        has_no_workers = not self._client.nthreads()
        if has_no_workers and not self._had_no_workers:
            text = (
                "The Dask scheduler has no workers, so the run is waiting for one. Unless a "
                f"cluster is still starting, run `dask worker {self._client.scheduler.address}`."
            )
            announce([text])
        self._had_no_workers = has_no_workers

    def _stop(self) -> None:
        """Shut down the executor without waiting, and kill any local worker processes."""
        if self._executor is not None:
            with suppress(Exception):  # a lost scheduler cannot be told
                options = {} if self._client else {"kill_workers": True}
                self._executor.shutdown(wait=False, **options)
            self._executor = None


def follow_the_parent(parent_pipe: Connection) -> None:
    """Make this worker ignore Ctrl-C, and exit as soon as its parent's end of the pipe closes."""

    def wait_and_exit() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_and_exit, daemon=True).start()
