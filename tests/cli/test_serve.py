import os
import socket
import sys
from pathlib import Path

import pytest

from tests.browser.driver import free_port


@pytest.fixture
def served(run, monkeypatch):
    """Runs `serve` up to the point where Panel takes over; gives the output and Panel's flags."""
    monkeypatch.setattr("panel.command.main", lambda: None)
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(os, "environ", {**os.environ, "ENSEMBLE_EXPLORER_CACHE": "cache"})
    monkeypatch.setattr("explorer.cli.classroom._start_in_background", lambda arguments: None)
    monkeypatch.setattr("explorer.cli.classroom.user_data_path", lambda *_: Path("data"))
    return lambda flags: (run(f"serve {flags}")[1], " ".join(sys.argv))


def test_only_this_computer_is_served_by_default(served, tmp_path):
    port = free_port()
    printed, flags = served(f"--port {port} --data-dir . --lessons .")
    assert f"http://localhost:{port}/explorer" in printed
    assert "--address 127.0.0.1" in flags
    assert flags.count("--allow-websocket-origin") == 2
    assert "session" not in flags
    folders = {os.environ[f"ENSEMBLE_EXPLORER_{name}"] for name in ("DATA", "LESSONS")}
    assert folders == {str(tmp_path.resolve())}


def test_a_classroom_allows_every_address_that_it_prints(served, monkeypatch):
    monkeypatch.setattr("explorer.cli.serve._check_free", lambda address, port: None)
    printed, flags = served("--classroom --port 8000 --origin class.example.org:443")
    hosts = [line.split("/")[2] for line in printed.splitlines() if "http" in line]
    assert f"{socket.gethostname().lower()}:8000" in hosts
    assert "--address 0.0.0.0" in flags
    assert all(f"origin={host}" in flags for host in [*hosts, "class.example.org:443"])
    assert "*" not in flags


def test_a_classroom_on_the_loopback_address_offers_no_network_address(served):
    printed, _ = served(f"--classroom --address 127.0.0.1 --port {free_port()}")
    assert "On the network" not in printed
    assert "use --classroom without --address" in printed


def test_a_port_in_use_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, complaints = run(f"serve --port {taken.getsockname()[1]}")
    assert (status, complaints.count("\n")) == (1, 1)
    assert "--port" in complaints


def test_windows_own_words_for_a_port_in_use_are_kept(run, monkeypatch):
    def taken(address):
        raise OSError(10048, f"Only one usage (while attempting to bind on address {address!r})")

    monkeypatch.setattr(socket, "create_server", taken)
    assert "(Only one usage)" in run("serve")[2]


def test_an_empty_password_opens_no_server(run, served):
    line = f"serve --port {free_port()}"
    assert "empty" in run(f"{line} --password ''")[2]
    os.environ["ENSEMBLE_EXPLORER_PASSWORD"] = ""
    assert "empty" in run(line)[2]
    assert sys.argv == []


def test_a_system_that_cannot_fork_serves_from_one_process(run, served, monkeypatch):
    flags = f"--port {free_port()} --processes 3"
    assert "--num-procs 3" in served(flags)[1]
    monkeypatch.delattr(os, "fork")
    assert "one process" in run(f"serve {flags}")[2]
    assert "--num-procs" not in sys.argv
