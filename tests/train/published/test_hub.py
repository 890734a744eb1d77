"""Downloads, from a stand-in for the hub on this machine's loopback address."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from support.runs import PAIRS, command, refusal
from tinyattn.train import export, fit, load

NAME = "hf:owner/model"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for key, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(path)
        folder = hub.folder.with_name("lora") if "/owner/lora/" in path else hub.folder
        files = {file.name: file for file in folder.iterdir()}
        if "/owner/model/" not in path and "/owner/lora/" not in path:
            return self.answer(401, X_Error_Code="RepoNotFound")
        if hub.busy:
            return self.answer(hub.busy.pop())
        if hub.gated:
            return self.answer(401, X_Error_Code="GatedRepo")
        if path.rpartition("/")[2] not in files:
            return self.answer(404, **hub.absent)
        body = files[path.rpartition("/")[2]].read_bytes()
        tag = hashlib.sha256(body).hexdigest()
        return self.answer(200, body, ETag=tag, X_Repo_Commit=hub.commit)

    do_HEAD = do_GET


@pytest.fixture
def hub(published, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    vars(server).update(folder=published("t5"), asked=[], gated=False, commit="a" * 40)
    server.absent = {"X_Error_Code": "EntryNotFound"}
    server.busy = []  # the statuses of the next answers
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the retries
    address = f"http://127.0.0.1:{server.server_port}"
    url = address + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": url}
    settings |= {"HF_HUB_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": False}
    settings |= {
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    copied = "huggingface_hub.file_download.HUGGINGFACE_CO_URL_TEMPLATE"  # before 1.0
    monkeypatch.setattr(copied, url, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_first_use_says_what_it_fetches_and_the_next_needs_no_network(hub, capsys):
    (hub.folder / "pytorch_model.bin").write_bytes(b"never read")
    words = "translate", NAME, "--langs", "en", "fr", "The cat."
    out, err = command(capsys, *words)
    assert "Downloading owner/model once, 0 MB (model.safetensors, tokenizer" in err
    assert not [path for path in hub.asked if path.endswith(".bin")]
    hub.asked.clear()
    again, err = command(capsys, *words)
    assert again == out and "Downloading" not in err and not hub.asked


def test_a_mirror_may_give_only_the_status_of_a_missing_file(hub):
    hub.absent = {}
    assert load(NAME).path.name == hub.commit


def test_a_lora_run_keeps_to_the_revision_that_it_began_from(hub, published, tmp_path):
    pairs, options = PAIRS, {"steps": 1, "evaluate": False}
    run = fit(data=pairs, init=NAME, settings={"lora": 1}, out="run", **options)
    assert run.plan.base == {"name": NAME, "revision": "a" * 40}
    published("t5", seed=1)
    hub.commit = "b" * 40
    [reference] = (tmp_path / "cache").glob("*/refs/main")
    reference.unlink()
    assert load(NAME).path.name == "b" * 40
    assert load("run").score("a", "c") == run.score("a", "c")


def test_only_an_adapter_from_the_hub_downloads_its_model(hub, tmp_path, capsys):
    options = {"steps": 2, "evaluate": False, "settings": {"lora": 1, "lr": 0.1}}
    run = fit(data=PAIRS, init=NAME, out="run", **options)
    export(run, "lora", adapter=True)
    config = json.loads((tmp_path / "lora/adapter_config.json").read_bytes())
    assert config["base_model_name_or_path"] == "owner/model"
    assert config["revision"] == hub.commit
    shutil.rmtree(tmp_path / "cache")
    hub.asked.clear()
    said = refusal(capsys, "generate", "lora")
    assert f"tinyattn generate {NAME}@{hub.commit}" in said and not hub.asked

    expected = pytest.approx(run.score("a", "c"), abs=1e-4)
    assert load("hf:owner/lora").score("a", "c") == expected
    hub.asked.clear()
    assert load("lora").score("a", "c") == expected
    more = fit(data=PAIRS, init="hf:owner/lora", out="more", **options)
    assert load("more").score("a", "c") == more.score("a", "c") and not hub.asked


def test_a_model_that_cannot_run_is_refused_before_its_weights_come(
    hub, published, capsys
):
    published("t5", model_type="bert")
    assert "'bert' is not implemented" in refusal(capsys, "generate", NAME)
    assert not [path for path in hub.asked if "safetensors" in path]


def test_each_failure_has_its_own_short_message(hub, capsys):
    assert "Check the spelling" in refusal(capsys, "generate", "hf:owner/other")
    assert "not a model's name" in refusal(capsys, "generate", "hf:../../x")
    hub.gated = True
    assert "is gated" in refusal(capsys, "generate", NAME)
    hub.gated = False
    (hub.folder / "tokenizer.json").unlink()
    assert "has no tokenizer.json" in refusal(capsys, "generate", NAME)
    (hub.folder / "model.safetensors").unlink()
    assert "has no model.safetensors" in refusal(capsys, "generate", NAME)
    (hub.folder / "adapter_config.json").write_text("{}", "utf-8")
    assert "has no adapter_model.safetensors" in refusal(capsys, "generate", NAME)
    hub.shutdown()
    hub.server_close()
    assert "needs a network" in refusal(capsys, "generate", "hf:owner/new")


@pytest.mark.parametrize(("status", "cause"), [(429, "too many"), (503, "is busy")])
def test_a_busy_hub_is_asked_again_and_then_named(hub, capsys, status, cause):
    hub.busy = [status] * 100
    said = refusal(capsys, "generate", NAME)
    assert cause in said and f"status {status}" in said and "network" not in said
    hub.busy = [status] * 3
    assert load(NAME).path.name == hub.commit
