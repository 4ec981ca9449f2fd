"""The local page for the people who make the calls. It needs the ``web`` extra."""

from survquery.errors import MissingExtraError

try:
    import flask  # noqa: F401
    import waitress  # noqa: F401
except ImportError as error:
    raise MissingExtraError("The local page", "web") from error

from survquery.web.app import create_app
from survquery.web.server import Server

__all__ = ["Server", "create_app"]
