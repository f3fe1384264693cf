import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from softcrowd import InputError
from softcrowd.datasets.download import Source, fetch, verified

BODY = b"votes" * 100
CHECKSUM = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """A loopback server that gives the queued replies in turn."""
    monkeypatch.delenv("SOFTCROWD_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield Source("a.tsv", CHECKSUM, (f"http://127.0.0.1:{running.server_port}/a.tsv",)), replies
        running.shutdown()


def test_retries_and_reports_progress(server, tmp_path):
    source, replies = server
    replies += [(503, b""), (200, b"cut short"), (200, BODY)]
    said = []
    fetch(source, tmp_path / "a.tsv", pause=0, progress=said.append)
    assert (tmp_path / "a.tsv").read_bytes() == BODY
    assert "MB of" in said[-1]


def test_a_wrong_download_leaves_nothing_and_says_what_to_do(server, tmp_path):
    source, replies = server
    replies += [(200, b"other")] * 3
    with pytest.raises(InputError, match=f"(?s)wrong checksum.*{CHECKSUM}.*SOFTCROWD_MIRROR"):
        fetch(source, tmp_path / "a.tsv", pause=0)
    assert not list(tmp_path.iterdir())


def test_the_mirror_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    source, _ = server  # it has no reply to give
    monkeypatch.setenv("SOFTCROWD_MIRROR", str(tmp_path))
    (tmp_path / "a.tsv").write_bytes(BODY)
    fetch(source, tmp_path / "raw" / "a.tsv")
    assert (tmp_path / "raw" / "a.tsv").read_bytes() == BODY
    (tmp_path / "a.tsv").write_bytes(b"damaged")
    with pytest.raises(InputError, match=f"(?s)wrong checksum.*Fetch it from http.*in {tmp_path}"):
        fetch(source, tmp_path / "raw" / "a.tsv")


def test_a_file_put_in_place_by_hand_is_checked(tmp_path):
    (tmp_path / "a.tsv").write_bytes(b"other")
    with pytest.raises(InputError, match="wrong checksum"):
        verified(Source("a.tsv", CHECKSUM), tmp_path / "a.tsv")


def test_a_file_behind_a_login(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTCROWD_MIRROR", str(tmp_path))
    with pytest.raises(InputError, match=rf"Fetch it from Kaggle, and save it as b\.csv in {tmp_path}"):
        fetch(Source("b.csv", None, by_hand="Kaggle"), tmp_path / "out")
