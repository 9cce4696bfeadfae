"""A loopback server that answers MinerU's VLM client, with the same words for every block."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ONE_TEXT_BLOCK = "<|box_start|>80 80 900 300<|box_end|><|ref_start|>text<|ref_end|><|rotate_up|>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(self.server.models_status, {"data": [{"id": "mineru"}]})

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        text = _ONE_TEXT_BLOCK if b"Layout Detection" in request else self.server.words
        choice = {"finish_reason": "stop", "message": {"content": text}}
        self._reply(self.server.chat_status, {"choices": [choice]})

    def _reply(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status if self.headers["Authorization"] == "Bearer key" else 401)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def mineru_vlm_server(words):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.words, server.models_status, server.chat_status = words, 200, 200
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
