"""Listening on loopback until Ctrl-C."""

import gc
import os
import socket
import threading
import time
import webbrowser
from collections.abc import Sequence

import uvicorn

from gamenight.envs import GamenightError
from gamenight.scripts.output import say
from gamenight.scripts.web.app import make_app
from gamenight.scripts.web.guards import LOOPBACK

# A board is thousands of short-lived objects. At Python's default, every twentieth would set off a full
# collection, which walks all of Numba's and takes a tenth of a second.
_OBJECTS_A_COLLECTION = 50_000
_GRACE = 1.0  # seconds, for the answers under way. A save is atomic, so none is half done.


def serve(agents: Sequence[str], ports: Sequence[int], opens_browser: bool) -> None:
    """On the first of the `ports` that is free."""
    # uvicorn's own setup of logging would close every handler that an agent's module has opened.
    config = uvicorn.Config(
        make_app(agents), log_config=None, log_level="warning", proxy_headers=False, ws="none"
    )
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    with _listening(ports) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        say(f"Serving at {address} until Ctrl-C.")
        if opens_browser:  # some browsers keep their caller waiting
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        # On the main thread, uvicorn would take Ctrl-C, and wait for every agent that is thinking.
        server = uvicorn.Server(config)
        running = threading.Thread(target=server.run, args=([listener],), daemon=True)
        running.start()
        try:
            while running.is_alive():
                time.sleep(_GRACE)
        finally:
            server.should_exit = True
            running.join(_GRACE)


def _listening(ports: Sequence[int]) -> socket.socket:
    for port in ports:
        try:
            listener = socket.create_server((LOOPBACK, port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
        else:
            # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise GamenightError(f"cannot listen on port {ports[0]}: {reason}; choose another with --port")
