import os
import socket
import subprocess
import sys

import pytest

from teachable_models.weights import Weights, WeightsError, cached_folder


def test_weights_are_known_by_their_content(tmp_path):
    def weights(name, content):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text("{}")
        (tmp_path / name / "model.safetensors").write_bytes(content)
        return Weights.find(f"someone/{name}", tmp_path)

    assert weights("a", b"1").id == weights("b", b"1").id != weights("c", b"2").id
    with pytest.raises(WeightsError, match="teachable models download --to"):
        Weights.find("someone/d", tmp_path)


def test_a_conversion_that_was_cut_short_is_done_again(tmp_path, monkeypatch):
    def cut_short(folder):
        (folder / "model").write_text("ha")
        raise KeyboardInterrupt

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached_folder("net", cut_short)
    cached_folder("net", lambda folder: (folder / "model").write_text("whole"))
    assert (cached_folder("net", cut_short) / "model").read_text() == "whole"


@pytest.mark.slow
def test_without_a_network_the_command_says_what_to_do(tmp_path):
    pytest.importorskip("huggingface_hub", reason="needs the extra `models`")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        command = [sys.executable, "-m", "teachable", "models", "download"]
        ended = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert "could not be downloaded" in ended.stderr and "models_dir" in ended.stderr
