"""Who may see the page, and what browsers may do with it."""

import re
import secrets
from functools import partial

from flask import Flask, abort, redirect, request, session
from flask.sessions import SecureCookieSessionInterface
from werkzeug import Response

# The port is free, because a tunnel may end on any.
_LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::([0-9]{1,5}))?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _CookiePerPort(SecureCookieSessionInterface):
    """Browsers share cookies between ports, so the name has the port that the browser sees."""

    def get_cookie_name(self, app: Flask) -> str:
        host = _local_host()
        return f"survquery-{host[1] or 80}" if host else "survquery"


def protect(app: Flask, secret: str) -> None:
    """Open ``app`` only to browsers that have shown ``secret``, and changes only to its own forms."""
    # The key lasts as long as the process, so a cookie with its signature proves that the secret was shown.
    app.secret_key = secrets.token_bytes(32)
    app.session_interface = _CookiePerPort()
    app.config["SESSION_COOKIE_SAMESITE"] = "Lax"
    app.before_request(partial(_admit, secret))
    app.after_request(_add_headers)


def _admit(secret: str) -> Response | None:
    if not _local_host():
        abort(400, "This page answers only at 127.0.0.1 or localhost. From another machine, use a tunnel.")
    if request.endpoint == "static":
        return None
    if request.method == "GET" and "secret" in request.args:
        if _same(request.args["secret"], secret):
            session.setdefault("token", secrets.token_urlsafe(32))
        if "token" in session:
            return redirect("/", 303)
    if "token" not in session:
        abort(
            403,
            "Open the whole address that `survquery serve` printed, which is new each time that it starts. "
            "If you were typing an answer, open it in this tab.",
        )
    if request.method == "POST" and not _same(request.form.get("csrf_token", ""), session["token"]):
        abort(403, "This form is out of date, so nothing was saved. Go back, reload the page and try again.")
    return None


def _local_host() -> re.Match[str] | None:
    return _LOCAL_HOST.fullmatch(request.headers.get("Host", ""))


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
