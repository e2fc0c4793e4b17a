"""The Bokeh server. It answers this machine's browser, on its own origin, and nothing else."""

import asyncio
import errno
import logging
import socket
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.document import Document
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado import httpserver, httputil, ioloop, netutil, routing, web

from iterlearn.base.errors import InputError
from iterlearn.explorer.controls import Desk
from iterlearn.explorer.session import Session
from iterlearn.explorer.worker import Reserve
from iterlearn.pages.page import script, template
from iterlearn.scenario.data import Scenario

_ADDRESS = "127.0.0.1"
_USUAL_PORT = 5006
_SCRIPTS = ("parts.js", "charts.js", "inspector.js", "network.js", "explorer.js")


class _OwnOrigin(routing.Matcher):
    """Bokeh checks the origin of a socket alone. Another site must not even open a session."""

    def __init__(self, hosts: list[str]) -> None:
        self._hosts = hosts

    def match(self, request: httputil.HTTPServerRequest) -> dict[str, object] | None:
        own, headers = f"http://{request.host}", request.headers
        elsewhere = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        embedded = elsewhere and headers.get("Sec-Fetch-Dest") != "document"  # a link is fine
        allowed = request.host in self._hosts and headers.get("Origin", own) == own
        return {} if allowed and not embedded else None


def explore(
    scenario: Scenario | None,
    sliders: Mapping[str, tuple[float, float]],
    plugins: Sequence[Path],
    port: int | None,
    browser: bool,
) -> None:
    """Serve until Ctrl-C. With no `scenario`, the page offers the bundled examples."""
    if sliders and scenario is None:
        raise InputError("needs a scenario whose key it is. Name one.", "--slider")
    desk = Desk(scenario, sliders) if scenario else None
    sockets = _listen(port)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(desk, plugins, sockets, browser))


def _listen(port: int | None) -> list[socket.socket]:
    try:
        return netutil.bind_sockets(_USUAL_PORT if port is None else port, _ADDRESS)
    except OSError as error:
        if port is None:
            return netutil.bind_sockets(0, _ADDRESS)
        why = (
            "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        )
        cure = "Choose another, or leave --port out to take a free one."
        raise InputError(f"port {port} {why}. {cure}", "--port") from None


async def _serve(
    desk: Desk | None, plugins: Sequence[Path], sockets: list[socket.socket], browser: bool
) -> None:
    port = sockets[0].getsockname()[1]
    ending = "" if port == 80 else f":{port}"
    hosts, reserve = [f"{name}{ending}" for name in (_ADDRESS, "localhost")], Reserve(plugins)
    page, values = template("explorer.html"), {"script": script(_SCRIPTS), "hosts": hosts}
    sessions: WeakSet[Session] = WeakSet()

    def open_tab(document: Document) -> None:
        document.template, document.title = page, "iterlearn"
        document.template_variables.update(values)
        sessions.add(Session(document, desk, reserve))

    logging.getLogger("bokeh").setLevel(logging.ERROR)
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    bokeh = BokehTornado(
        Application(FunctionHandler(open_tab)),
        extra_websocket_origins=hosts,
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=8000,
        websocket_max_message_size_bytes=2**20,
    )
    refusal = web.Application([(".*", web.ErrorHandler, {"status_code": 403})])
    router = routing.RuleRouter([(_OwnOrigin(hosts), bokeh), (routing.AnyMatches(), refusal)])
    listener = httpserver.HTTPServer(router)
    listener.add_sockets(sockets)
    BaseServer(ioloop.IOLoop.current(), bokeh, listener).start()
    print(f"Exploring at http://{hosts[0]}/\nCtrl-C stops it.", flush=True)
    if browser:
        # A browser may not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[f"http://{hosts[0]}/"], daemon=True).start()
    try:
        await asyncio.Event().wait()
    finally:
        logging.disable()  # Bokeh would complain of every tab that is still open
        for session in list(sessions):
            session.end()
