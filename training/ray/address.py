"""What can be refused before Ray is imported."""

import socket
from importlib.metadata import version
from urllib.parse import urlsplit

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import quote
from gamenight.envs.support.extras import require_extra

LOCAL, AUTO = "local", "auto"
_CONNECT_SECONDS = 5


def check_release(senders: str) -> None:
    if senders != (own := version("gamenight")):
        raise GamenightError(f"a Ray node has gamenight {own}, not {senders}; install the same on every node")


def checked_address(given: object) -> str:
    """Ray itself would go on trying for minutes where nothing listens."""
    require_extra("ray", "running on Ray", "ray")
    address = given.strip().lower() if isinstance(given, str) else ""
    if address in (LOCAL, AUTO):
        return address
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port and parts.netloc == address and parts.username is None):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise GamenightError(
            f"a Ray address is its head's HOST:PORT, auto or local, not {quote(given)}"
        ) from None
    except OSError as error:
        raise GamenightError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    return address
