"""A line between a browser and a test's own server, which can be cut."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._port, self._open, self._is_cut = port, [], False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, request, client_address):
        if not self._is_cut:
            with socket.create_connection(("127.0.0.1", self._port)) as server:
                self._open += [request, server]
                threading.Thread(target=_pass_on, args=(request, server), daemon=True).start()
                _pass_on(server, request)

    @contextmanager
    def cut(self):
        self._is_cut = True
        while self._open:
            with suppress(OSError):
                self._open.pop().shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self._is_cut = False


def _pass_on(source, target):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
