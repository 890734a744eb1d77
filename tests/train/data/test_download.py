"""Downloads, from a server of our own on loopback."""

import hashlib
import io
import ssl
import threading
import urllib.error
import urllib.request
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
        monkeypatch.setitem(download.SHA256, SONNETS, hashlib.sha256(VERSE).hexdigest())
        monkeypatch.setenv("TINYATTN_DATA", str(tmp_path))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        monkeypatch.setattr(urllib.request, "urlopen", direct.open)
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
        ((200, VERSE[:5], len(VERSE)), "cut"),
        ((200, VERSE.upper(), len(VERSE)), "wrong checksum"),
        ((404, b"", 0), "Not Found"),
    ],
)
def test_a_failed_download_leaves_no_file(server, tmp_path, reply, message):
    server.replies = [reply] * download.ATTEMPTS
    with pytest.raises(InputError, match=message):
        load_text(["sonnets"])
    assert not list((tmp_path / "sonnets").iterdir())


def test_tatoeba_has_no_checksum_but_must_be_a_whole_zip(server):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("_about.txt", "About.")
        archive.writestr("deu.txt", "".join(f"Go {i}\tGeh\tCC-BY\n" for i in range(9)))
    raw = stream.getvalue()
    server.replies = [(200, raw[:-30], len(raw)), (200, raw, len(raw))]
    corpus = load_corpus(["tatoeba"], ["en", "de"])
    assert corpus.langs == ("en", "de") and corpus.test[0][1] == "Geh"
    path, agent = server.requests[1]
    assert path == "/deu-eng.zip" and "tinyattn" in agent


def test_a_damaged_copy_is_not_trained_on(server, tmp_path):
    (tmp_path / "sonnets").mkdir()
    (tmp_path / SONNETS).write_bytes(VERSE[:5])
    with pytest.raises(InputError, match="Delete it"):
        load_text(["sonnets"])


def test_a_folder_that_cannot_be_written_is_refused_at_once(server, tmp_path):
    (tmp_path / "sonnets").touch()
    with pytest.raises(InputError, match="TINYATTN_DATA"):
        load_text(["sonnets"])
    assert not server.requests


def test_offline_the_user_is_told_which_file_to_put_where(monkeypatch, tmp_path):
    def offline(*args, **kwargs):
        raise urllib.error.URLError("no route")

    monkeypatch.setattr(urllib.request, "urlopen", offline)
    monkeypatch.setenv("TINYATTN_DATA", str(tmp_path))
    with pytest.raises(InputError) as error:
        load_corpus(["multi30k"])
    assert f"{named.MULTI30K}raw/train.en.gz" in str(error.value)
    assert str(tmp_path / "multi30k" / "raw" / "train.en.gz") in str(error.value)


def test_a_python_without_certificates_is_told_how_to_get_them(monkeypatch, tmp_path):
    def untrusting(*args, **kwargs):
        reason = ssl.SSLCertVerificationError(1, "[SSL: CERTIFICATE_VERIFY_FAILED]")
        raise urllib.error.URLError(reason)

    monkeypatch.setattr(urllib.request, "urlopen", untrusting)
    monkeypatch.setenv("TINYATTN_DATA", str(tmp_path))
    with pytest.raises(InputError, match="Install Certificates.command"):
        load_text(["sonnets"])
