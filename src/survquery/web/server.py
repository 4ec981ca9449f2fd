"""Listening, on this machine only."""

import errno
import logging
import secrets
import socket
from contextlib import suppress
from importlib import import_module

from waitress.server import create_server

from survquery.errors import InputError
from survquery.study import Study
from survquery.web.app import MAX_REQUEST, create_app

USUAL_PORT = 8750
_LOOPBACK = "127.0.0.1"
#: Enough that a team's answers never queue behind draws and uploads.
_THREADS = 16


class Server:
    """A study's page, listening from the moment that it is made.

    Parameters
    ----------
    study : Study
    port : int, optional
        0 is any free port. The default is 8750, or any free one if that is taken.

    Attributes
    ----------
    address : str
        Where to open the page. It holds the secret, which is new for each server.
    """

    def __init__(self, study: Study, port: int | None = None) -> None:
        import_module("survquery.tables.reading")  # Or the first answer would wait for pandas.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        secret, listener = secrets.token_urlsafe(32), _listen(port)
        self.address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?secret={secret}"
        self._server = create_server(
            create_app(study, secret),
            sockets=[listener],
            threads=_THREADS,
            ident="survquery",
            # Waitress refuses in bare text, so a file that is only somewhat too large is left to the page.
            max_request_body_size=4 * MAX_REQUEST,
        )

    def run(self) -> None:
        """Answer requests until Ctrl-C."""
        try:
            self._server.run()
        finally:
            self._server.close()


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        why = "is in use by another program" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(
            f"Port {port} {why}. Choose another with --port, or any free one with --port 0."
        ) from error
