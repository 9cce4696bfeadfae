"""A receiver of webhooks on loopback."""

import base64
import contextlib
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.servers import HOST, eventually

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests only").decode()


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """`answers[path]` is a status, or a list of them whose last repeats; by default 204.

    In place of a status, `hang` waits until the answer is changed, and `drip` never ends.
    """

    def __init__(self, tls=None):
        self.answers, self._calls = {}, []
        self._server = ThreadingHTTPServer((HOST, 0), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def url(self, path):
        return f"http://{HOST}:{self.port}{path}"

    def calls(self, path):
        return [call for call in self._calls if call.path == path]

    def await_calls(self, path, number=1):
        eventually(lambda: len(self.calls(path)) >= number, what=f"{number} calls of {path}")
        return self.calls(path)

    def answer(self, call):
        self._calls.append(call)
        while self.answers.get(call.path) == "hang":
            time.sleep(0.02)
        answer = self.answers.get(call.path, 204)
        if isinstance(answer, list):
            return answer.pop(0) if answer[1:] else answer[0]
        return answer

    def close(self):
        self.answers.clear()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.receiver.answer(Call(self.path, headers, body))
        with contextlib.suppress(OSError):
            if answer == "drip":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                while True:
                    self.wfile.write(b".")
                    time.sleep(0.05)
            self.send_response(answer)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass
