"""Serves the page on loopback, and the picture only to whoever has the printed address."""

import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from driver_monitor.errors import InputError
from driver_monitor.views.palette import style_sheet

# Any other name may be a web site's that was made to point here. A tunnel may change the port.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@contextmanager
def serving(snapshot: Callable[[], bytes], port: int) -> Iterator[tuple[int, str]]:
    """Answer on other threads. It gives the port, which 0 leaves to the system, and the address."""
    key = secrets.token_urlsafe(12)  # Other users of this computer can reach loopback too.
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, snapshot, key))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port} ({error.strerror}): choose another --port"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield server.server_port, f"http://127.0.0.1:{server.server_port}/?key={key}"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def __init__(self, snapshot: Callable[[], bytes], key: str, *arguments: Any) -> None:
        self._snapshot, self._query = snapshot, f"key={key}".encode()
        with suppress(ConnectionError):  # A tab was closed.
            super().__init__(*arguments)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not _LOCAL_HOST.fullmatch(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, "Open this page as 127.0.0.1 or localhost.")
        elif path == "/":
            self._answer("text/html", files(__package__).joinpath("page.html").read_bytes())
        elif path == "/page.js":
            self._answer("text/javascript", files(__package__).joinpath("page.js").read_bytes())
        elif path == "/style.css":
            self._answer("text/css", style_sheet().encode())
        elif path != "/state":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif secrets.compare_digest(query.encode(), self._query):
            self._answer("application/json", self._snapshot())
        else:
            reason = "Open the whole address that the command printed. Its key is new each time."
            self._refuse(HTTPStatus.FORBIDDEN, reason)

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._answer("text/plain", reason.encode(), status)

    def _answer(self, kind: str, body: bytes, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is recorded."""
