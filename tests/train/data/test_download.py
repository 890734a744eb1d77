"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tinyattn.train.data import download, load_corpus, load_text, named
from tinyattn.train.errors import InputError

VERSE = b"one\ntwo\nthree\n"
SONNETS = "sonnets/sonnets-shakespeare.txt"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        status, body, promised = self.server.replies.pop(0)
        self.send_response(status)
        self.send_header("Content-Length", str(promised))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies = [], []
        for address in "SONNETS", "TATOEBA", "MULTI30K":
            monkeypatch.setattr(
                named, address, f"http://127.0.0.1:{server.server_port}/"
            )
        (sums := tmp_path / "sums").write_text(
            f"{SONNETS} {hashlib.sha256(VERSE).hexdigest()}"
        )
        monkeypatch.setattr(download, "CHECKSUMS", sums)
        monkeypatch.setenv("TINYATTN_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_cut_download_is_retried_and_then_never_repeated(server, tmp_path):
    server.replies = [(200, VERSE[:5], len(VERSE)), (200, VERSE, len(VERSE))]
    assert load_text(["sonnets"]) == load_text(["sonnets"])
    assert (tmp_path / SONNETS).read_bytes() == VERSE
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, VERSE[:5], len(VERSE)), "Incomplete|does not match"),
        ((200, VERSE.upper(), len(VERSE)), "does not match"),
        ((404, b"", 0), "Not Found"),
    ],
)
def test_a_failed_download_leaves_no_file(server, tmp_path, reply, message):
    server.replies = [reply] * 3
    with pytest.raises(InputError, match=message) as error:
        load_text(["sonnets"])
    assert f"save it as {tmp_path / SONNETS}" in str(error.value)
    assert not list((tmp_path / "sonnets").iterdir())


def test_tatoeba_has_no_checksum_but_must_be_a_whole_zip(server):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("_about.txt", "About.")
        archive.writestr("deu.txt", "".join(f"Go {i}\tGeh\tCC-BY\n" for i in range(9)))
    raw = stream.getvalue()
    server.replies = [
        (200, b"<html>", 6),
        (200, raw[:-30], len(raw)),
        (200, raw, len(raw)),
    ]
    with pytest.raises(InputError, match="not a whole .zip"):
        load_corpus(["tatoeba"], ["en", "de"])
    corpus = load_corpus(["tatoeba"], ["en", "de"])
    assert corpus.langs == ("en", "de") and corpus.test[0][1] == "Geh"
    path, agent = server.requests[1]
    assert path == "/deu-eng.zip" and "tinyattn" in agent


def test_a_damaged_copy_is_not_trained_on(server, tmp_path):
    (tmp_path / "sonnets").mkdir()
    (tmp_path / SONNETS).write_bytes(VERSE[:5])
    with pytest.raises(InputError, match="Delete it"):
        load_text(["sonnets"])
    assert (tmp_path / SONNETS).read_bytes() == VERSE[:5]


def test_a_folder_that_cannot_be_written_is_refused_at_once(server, tmp_path):
    (tmp_path / "sonnets").touch()
    with pytest.raises(InputError, match="TINYATTN_DATA"):
        load_text(["sonnets"])
    assert not server.requests
