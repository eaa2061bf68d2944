"""The server of `inif open`. It serves one file, on loopback, to whoever has its secret."""

import asyncio
import errno
import hashlib
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from html import escape
from pathlib import Path
from urllib.parse import quote

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler

from inif.app.handlers import BundleHandler, TabSocket
from inif.app.served_file import ServedFile

TOKEN_VARIABLE = "INIF_TOKEN"
_MIN_TOKEN_LENGTH = 16
_USUAL_PORTS = range(8642, 8662)
"""A server that is started again gets the same port, where its tabs are looking for it."""
_LOOPBACK = "127.0.0.1"
_OWN_NAMES = (_LOOPBACK, "localhost", "[::1]")
"""With any port, as a tunnel may change that."""
_PING_SECONDS = 30
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>html, body {{ height: 100%; margin: 0; overflow: hidden }}</style>
<script type="module" src="app.js?token={token}"></script>
</head>
<body data-inif-file="{identity}"><noscript>The explorer needs JavaScript.</noscript></body>
</html>
"""


class _Guarded(RequestHandler):
    """The secret is never put in a cookie, which every other server on this machine would be sent."""

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cross-Origin-Resource-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")

    def prepare(self) -> None:
        request = self.request
        if request.host_name not in _OWN_NAMES:
            raise HTTPError(403, reason="This server answers only to localhost")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise HTTPError(403, reason="This server answers only to its own page")
        given = request.query_arguments.get("token", [b""])[-1]
        if not secrets.compare_digest(given, self.settings["token"].encode()):
            raise HTTPError(403, reason="Open the whole address that inif open printed, with its token")


class _Page(_Guarded):
    def get(self) -> None:
        title = escape(self.settings["file"].path.name).encode(errors="replace").decode()
        token = quote(self.settings["token"], safe="")
        self.finish(_PAGE.format(title=title, token=token, identity=self.settings["identity"]))


class _Bundle(_Guarded, BundleHandler):
    pass


class _Socket(_Guarded, TabSocket):
    def initialize(self) -> None:
        self.file = self.settings["file"]


class _Elsewhere(_Guarded):
    def prepare(self) -> None:
        super().prepare()
        raise HTTPError(404)


def new_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24)
    if len(token) < _MIN_TOKEN_LENGTH:
        raise ValueError(
            f"{TOKEN_VARIABLE} is too easy to guess; give it {_MIN_TOKEN_LENGTH} characters or more"
        )
    return token


def listen(port: int | None) -> socket.socket:
    """On `port`, or else on the first usual one that is free. With 0, the system chooses."""
    for candidate in (*_USUAL_PORTS, 0) if port is None else (port,):
        try:
            return bind_sockets(candidate, _LOOPBACK)[0]
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
    raise ValueError(f"port {candidate} {cause}; choose another with --port")


def serve(
    file: ServedFile, listener: socket.socket, token: str, announce: Callable[[str], None], *, browser: bool
) -> None:
    """Serve until interrupted. `announce` is told the address once it works."""
    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={quote(token, safe='')}"
    application = Application(
        [("/", _Page), (r"/app\.js", _Bundle), ("/socket", _Socket)],
        default_handler_class=_Elsewhere,
        # The usual log of requests would print the secret.
        log_function=lambda _: None,
        websocket_ping_interval=_PING_SECONDS,
        file=file,
        token=token,
        identity=hashlib.sha256(os.fsencode(file.path.resolve())).hexdigest(),
    )

    async def run(private: Path) -> None:
        # No request has a body.
        HTTPServer(application, max_body_size=1).add_socket(listener)
        announce(address)
        if browser:
            _open_browser(address, private)
        await asyncio.Event().wait()

    with tempfile.TemporaryDirectory(prefix="inif-") as private:
        asyncio.run(run(Path(private)))


def _open_browser(address: str, private: Path) -> None:
    """Every user can read a browser's arguments, so it gets a file of ours that leads on, as in Jupyter."""
    page, link = private / "open.html", escape(address)
    page.write_text(
        f'<!DOCTYPE html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">Open inif</a>',
        encoding="utf-8",
    )
    # Some browsers keep their caller waiting until they quit.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
