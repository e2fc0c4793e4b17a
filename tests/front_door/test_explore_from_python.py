"""`iterlearn.explore`, called as a script or a notebook would call it."""

import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from browsing import settled

import iterlearn

# It has no __main__ guard, and like a notebook it calls from within a running event loop.
SCRIPT = """
import asyncio
import signal
import iterlearn

signal.signal(signal.SIGINT, signal.default_int_handler)
SHARES = [0.125, 0.25, 0.625]

@iterlearn.policy
def stubborn(posterior):
    return SHARES

async def cell():
    chain = iterlearn.Scenario.read("chain").set({"learners.0.policy": stubborn, "replicates": 4})
    explorer = iterlearn.explore(chain, port=0, browser=False)
    explorer.stop()
    print(explorer)

asyncio.new_event_loop().run_until_complete(cell())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_a_script_explores_its_own_policy_until_it_is_interrupted(tmp_path, visit):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes) as script:
        try:
            address = script.stdout.readline().split()[-1]
            series = settled(visit(address)).evaluate("[...shown.views.values()][0].series")
            script.send_signal(signal.SIGINT)
            output, errors = script.communicate(timeout=60)
        finally:
            script.kill()
    assert [one["exact"][-1] for one in series] == pytest.approx([0.125, 0.25, 0.625])
    assert (script.returncode, errors) == (0, "")
    assert output.endswith(f"<Explorer at {address}, stopped>\n")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(address).port))


@pytest.mark.parametrize(
    ("argument", "value"), [("port", -1), ("port", "80"), ("sliders", {"language.noise": 0.5})]
)
def test_a_malformed_argument_is_named(argument, value):
    with pytest.raises(iterlearn.InputError, match=f"^{argument}: "):
        iterlearn.explore("chain", browser=False, **{argument: value})
