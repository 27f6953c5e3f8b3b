"""`ensemble-explorer serve`: `panel serve` on the installed package."""

import os
import socket
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from explorer.cli.options import DataDir
from explorer.cli.output import complain, say

PACKAGE = Path(__file__).resolve().parents[1]
LOOPBACK = "127.0.0.1"
EVERYWHERE = "0.0.0.0"
PASSWORD_VARIABLE = "ENSEMBLE_EXPLORER_PASSWORD"


def serve(
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 5006,
    show: Annotated[bool, Option("--show", help="Open the dashboard in a browser.")] = False,
    data_dir: DataDir = None,
    lessons: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder of your own lessons.")
    ] = None,
    classroom: Annotated[
        bool,
        Option(
            "--classroom",
            help="Let anyone on your network in, or those with --password. Also serve the "
            "lessons' site, and collect the answers.",
        ),
    ] = False,
    address: Annotated[
        str | None, Option(help="Listen on this IPv4 address alone, such as one network card's.")
    ] = None,
    origin: Annotated[
        list[str] | None,
        Option(help="Another HOST:PORT that visitors will type, as behind a proxy. Repeatable."),
    ] = None,
    processes: Annotated[
        int, Option(min=1, max=256, help="Serve from this many processes, at most one a core.")
    ] = 1,
    password: Annotated[
        str | None,
        Option(envvar=PASSWORD_VARIABLE, help="Ask every visitor for this password."),
    ] = None,
    cache_dir: Annotated[
        Path | None,
        Option(file_okay=False, help="Keep results on built-in data here, not in your user cache."),
    ] = None,
    cache_mb: Annotated[
        int | None, Option(min=0, help="The most that they take: 1024 by default, 0 to keep none.")
    ] = None,
    answers: Annotated[
        Path | None,
        Option(
            dir_okay=False,
            help="Keep the room's answers in this file, not in your user data. It collects them "
            "without --classroom too.",
        ),
    ] = None,
) -> None:
    """Start the dashboard. Only this computer can open it, unless you pass --classroom."""
    address = address or (EVERYWHERE if classroom else LOOPBACK)
    _check_free(address, port)
    flags = _process_flags(processes) + _password_flags(password)
    for variable, folder in (("DATA", data_dir), ("LESSONS", lessons), ("CACHE", cache_dir)):
        if folder is not None:
            os.environ[f"ENSEMBLE_EXPLORER_{variable}"] = str(folder.resolve())
    if cache_mb is not None:
        os.environ["ENSEMBLE_EXPLORER_CACHE_MB"] = str(cache_mb)

    local = ["localhost", LOOPBACK] if address in (LOOPBACK, EVERYWHERE) else [address]
    is_shared = address == EVERYWHERE or (classroom and address != LOOPBACK)
    shared = network_names(address) if is_shared else []
    say(f"On this computer: http://{local[0]}:{port}/{PACKAGE.name}")
    for host in shared:
        say(f"On the network: http://{host}:{port}/{PACKAGE.name}")
    if address == LOOPBACK and not origin:
        remedy = "use --classroom without --address" if classroom else "add --classroom"
        say(f"No other computer can open it. To let others in, {remedy}.")
    has_room = classroom or answers is not None
    if has_room or os.environ.get("ENSEMBLE_EXPLORER_LESSONS"):
        from explorer.cli.classroom import prepare_class

        hosts = [f"{host}:{port}" for host in (shared if address == EVERYWHERE else local)]
        room_hosts = [*(origin or []), *hosts] if has_room else []
        prepare_class(room_hosts, f"{local[0]}:{port}", answers)
    say("Press Ctrl+C to stop.")

    origins = [f"{host}:{port}" for host in dict.fromkeys(local + shared)] + (origin or [])
    arguments = panel_arguments(address, port, origins) + flags
    if show:
        _open_when_listening(local[0], port)

    from panel.command import main as panel_main

    sys.argv = ["panel", *arguments]
    panel_main()


def panel_arguments(address: str, port: int, origins: list[str]) -> list[str]:
    arguments = ["serve", str(PACKAGE), "--address", address, "--port", str(port)]
    arguments += ["--log-level", "warning", "--plugins", "explorer.server.routes"]
    return arguments + [f"--allow-websocket-origin={origin}" for origin in origins]


def network_names(address: str) -> list[str]:
    """What visitors can type to reach this computer. Nothing is sent to find out."""
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        entry.address
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET and not entry.address.startswith("127.")
    ]
    host = socket.gethostname().lower()
    numbers = [number for number in found if address in (EVERYWHERE, number)]
    return list(dict.fromkeys([*numbers, host, f"{host.partition('.')[0]}.local"]))


def _process_flags(processes: int) -> list[str]:
    if processes > 1 and not hasattr(os, "fork"):
        complain("This system cannot fork, so one process serves everyone.", "Note")
        return []
    return ["--num-procs", str(processes)]


def _password_flags(password: str | None) -> list[str]:
    # An empty variable is more likely a slip than a wish to let everyone in.
    if password is None and PASSWORD_VARIABLE not in os.environ:
        return []
    from explorer.server.password import require_password

    return require_password(password or "")


def _check_free(address: str, port: int) -> None:
    try:
        socket.create_server((address, port)).close()
    except OSError as error:
        # Not os.strerror, which does not know the codes of Windows sockets.
        reason = (error.strerror or "no such address").partition(" (while attempting")[0]
        raise ValueError(
            f"Cannot listen on {address}:{port} ({reason}). Choose another --port or --address."
        ) from None


def _open_when_listening(host: str, port: int) -> None:
    """Panel's own --show would open http://0.0.0.0, which browsers refuse."""
    import threading
    import time
    import webbrowser

    def open_it() -> None:
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((host, port)) == 0:
                    break
            time.sleep(0.2)
        webbrowser.open(f"http://{host}:{port}/{PACKAGE.name}")

    threading.Thread(target=open_it, daemon=True).start()
