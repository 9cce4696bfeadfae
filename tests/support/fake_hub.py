"""A loopback server that speaks enough of Hugging Face's API for its real client to download."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_COMMIT = "a" * 40


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        files = self.server.files
        if not files:
            self._reply(403, b"{}")
        elif "/resolve/" in path:
            self._reply(200, path.partition("/resolve/")[2].partition("/")[2].encode())
        elif "/tree/" in path:
            tree = [
                {"type": "file", "path": file, "size": len(file), "oid": _digest(file.encode())}
                for file in files
            ]
            self._reply(200, json.dumps(tree).encode())
        else:
            siblings = [{"rfilename": file} for file in files]
            self._reply(
                200, json.dumps({"id": "a/b", "sha": _COMMIT, "siblings": siblings}).encode()
            )

    def do_HEAD(self):
        self.do_GET()

    def _reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Repo-Commit", _COMMIT)
        self.send_header("ETag", f'"{_digest(content)}"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def _digest(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@contextmanager
def fake_hub(files):
    """Every repository holds `files`, each containing its own name. With none, it refuses."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.requests = files, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
