"""The explorer's Bokeh server, which answers only its own page in a browser on this machine."""

import asyncio
import errno
import logging
import socket
import threading
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado import httpserver, httputil, ioloop, netutil, routing, web

from iterlearn.base.errors import InputError, argument_key, worded
from iterlearn.explorer.controls import ControlPanel
from iterlearn.explorer.session import Session
from iterlearn.explorer.worker import WorkerPool
from iterlearn.pages.page import SHARED_SCRIPTS, joined_scripts, template
from iterlearn.scenario.data import Scenario

_ADDRESS = "127.0.0.1"
_DEFAULT_PORT = 5006
_SCRIPTS = (*SHARED_SCRIPTS, "explorer.js")


class _SameOrigin(routing.Matcher):
    """Matches the requests that come from the explorer's own page, or that open it in a tab.

    Bokeh checks only the origin of a WebSocket, so without this another site could open a session.
    """

    def __init__(self, hosts: list[str]) -> None:
        self._hosts = hosts

    def match(self, request: httputil.HTTPServerRequest) -> dict[str, object] | None:
        """Return an empty dictionary to accept the request, or None to pass it on for refusal."""
        headers = request.headers
        page_origin = f"http://{request.host}"
        same_origin = headers.get("Origin", page_origin) == page_origin
        # Another site may link to the page, but may not embed it or fetch from it.
        from_other_site = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        embedded = from_other_site and headers.get("Sec-Fetch-Dest") != "document"
        return {} if request.host in self._hosts and same_origin and not embedded else None


class _Refusal(web.RequestHandler):
    """Answers every request that `_SameOrigin` did not accept, and says what would be accepted."""

    def initialize(self, port: int) -> None:
        self._port = port

    def prepare(self) -> None:
        port = self._port
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(
            f"The explorer answers only its own page, at http://{_ADDRESS}:{port}/ or "
            f"http://localhost:{port}/.\n\n"
            "If you are forwarding a port, use the same number at both ends:\n\n"
            f"    ssh -L {port}:{_ADDRESS}:{port} HOST\n\n"
            "If that number is taken on your own machine, choose another with "
            "iterlearn explore --port N.\n"
        )


class _NeverStorePage(web.OutputTransform):
    """Tells the browser not to keep a copy of the page, which holds the token of one session.

    Otherwise Back would bring up a token that has expired, or that belongs to another tab.
    """

    def transform_first_chunk(
        self, status_code: int, headers: httputil.HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, httputil.HTTPHeaders, bytes]:
        if headers.get("Content-Type", "").startswith("text/html"):
            headers["Cache-Control"] = "no-store"
        return status_code, headers, chunk


def explore(
    scenario: Scenario | None,
    sliders: Mapping[str, tuple[float, float]],
    plugins: Sequence[Path],
    port: int | None,
    browser: bool,
    on_ready: Callable[[str], None],
    kinds: bytes | None = None,
) -> None:
    """Serve the explorer until Ctrl-C. With no `scenario`, the page offers the bundled examples.

    `sliders` gives the two ends of each extra slider, by its key. `browser` says to open the page.
    `on_ready` is called with the page's address. `kinds`, from `pickled_kinds`, go to each worker.
    """
    if sliders and scenario is None:
        raise InputError(
            "needs a scenario whose key it is. Name one.", worded("sliders", "--slider")
        )
    panel = ControlPanel(scenario, sliders) if scenario else None
    sockets = _listen(port)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(panel, WorkerPool(plugins, kinds), sockets, browser, on_ready))


def _listen(port: int | None) -> list[socket.socket]:
    """Listen on `port` or, if it is None, on the default port or else any that is free."""
    try:
        return netutil.bind_sockets(_DEFAULT_PORT if port is None else port, _ADDRESS)
    except OSError as error:
        if port is None:
            return netutil.bind_sockets(0, _ADDRESS)
        in_use = error.errno == errno.EADDRINUSE
        why = "is in use" if in_use else f"cannot be used ({error.strerror})"
        cure = "Choose another, or leave it out to take a free one."
        raise InputError(f"port {port} {why}. {cure}", argument_key("port")) from None


async def _serve(
    panel: ControlPanel | None,
    workers: WorkerPool,
    sockets: list[socket.socket],
    browser: bool,
    on_ready: Callable[[str], None],
) -> None:
    """Answer requests on these sockets until cancelled, and then stop the work of every tab."""
    port = sockets[0].getsockname()[1]
    port_suffix = "" if port == 80 else f":{port}"  # Browsers leave HTTP's default port out.
    hosts = [f"{name}{port_suffix}" for name in (_ADDRESS, "localhost")]
    page = template("explorer.html")
    page_variables = {"script": joined_scripts(_SCRIPTS), "hosts": hosts}
    sessions: WeakSet[Session] = WeakSet()

    def open_tab(document: Document) -> None:
        document.template, document.title = page, "iterlearn"
        document.template_variables.update(page_variables)
        sessions.add(Session(document, panel, workers, document.session_context.request.query))

    logging.getLogger("bokeh").setLevel(logging.ERROR)
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    bokeh = BokehTornado(
        Application(FunctionHandler(open_tab)),
        extra_websocket_origins=hosts,
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=8000,
        websocket_max_message_size_bytes=2**20,
    )
    bokeh.add_transform(_NeverStorePage)
    refusal = web.Application([(".*", _Refusal, {"port": port})])
    router = routing.RuleRouter([(_SameOrigin(hosts), bokeh), (routing.AnyMatches(), refusal)])
    listener = httpserver.HTTPServer(router)
    listener.add_sockets(sockets)
    BaseServer(ioloop.IOLoop.current(), bokeh, listener).start()
    on_ready(f"http://{hosts[0]}/")
    if browser:
        # This has its own thread, because opening some browsers blocks until they are closed.
        threading.Thread(target=webbrowser.open, args=[f"http://{hosts[0]}/"], daemon=True).start()
    try:
        await asyncio.Event().wait()
    finally:
        logging.disable()  # Otherwise Bokeh would complain of every tab that is still open.
        for session in list(sessions):
            session.cancel_work()
