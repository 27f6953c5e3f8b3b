"""What each speed patch saves: the CPU time of the server's event loop, with and without it.

    python -m tests.benchmarks.patches [--rounds 5]

Three visitors arrive at once, and each then makes four changes whose results are cached. One server
takes each set of patches in turn, round after round, so that a busy machine slows them all alike.
"""

import argparse
import asyncio
import gc
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from panel.command import main as panel_command

from explorer.patches import speed
from tests.benchmarks.classroom import until_quiet
from tests.benchmarks.visitor import Visitor
from tests.browser.driver import free_port, running

PATCHES = {patch.repair.__name__: patch for patch in speed.PATCHES}
PAGES = ("vote", "vote", "graph")
CHANGES = {
    "vote": ("prior", ["uniform", "auto"] * 2),
    "graph": ("permutation", ["correlated", "identity"] * 2),
}


def serve(port, choice):
    """On SIGUSR1, keep only the patches that the file `choice` names, and delete the file."""
    speed.PATCHES = ()
    applied = pytest.MonkeyPatch()

    def switch(*_):
        applied.undo()
        for name in choice.read_text(encoding="utf-8").split():
            PATCHES[name].apply(applied.setattr)
        gc.collect()
        choice.unlink()

    signal.signal(signal.SIGUSR1, switch)
    sys.argv = ["panel", "serve", "explorer", "--address", "127.0.0.1", "--port", str(port)]
    sys.argv += ["--allow-websocket-origin", f"127.0.0.1:{port}"]
    panel_command()


def loop_milliseconds(server):
    """Linux counts the main thread's time on a core in nanoseconds."""
    return int(Path(f"/proc/{server.pid}/schedstat").read_text(encoding="utf-8").split()[0]) / 1e6


async def change(visitor, page):
    setting, values = CHANGES[page]
    return [await visitor.change(setting, value, value) for value in values]


async def visit(url, server):
    """The CPU time for a visitor and for a change, and the shortest wait for a change, in ms."""
    start = loop_milliseconds(server)
    visitors = await asyncio.gather(*(Visitor(url).open(page=page) for page in PAGES))
    await asyncio.sleep(0.3)
    arrived = loop_milliseconds(server)
    waits = np.array(await asyncio.gather(*map(change, visitors, PAGES)))
    changed = loop_milliseconds(server)
    for visitor in visitors:
        visitor.leave()
    return (arrived - start) / len(PAGES), (changed - arrived) / waits.size, 1000 * waits.min()


async def measure(url, server, choice, n_rounds):
    sets = {"all": list(PATCHES), "none": []}
    for left_out in PATCHES:
        sets[f"without {left_out}"] = [name for name in PATCHES if name != left_out]
    await until_quiet(server)
    await visit(url, server)
    costs = {label: [] for label in sets}
    for _ in range(n_rounds):
        for label, names in sets.items():
            choice.write_text(" ".join(names), encoding="utf-8")
            server.send_signal(signal.SIGUSR1)
            while choice.exists():
                await asyncio.sleep(0.05)
            costs[label].append(await visit(url, server))
    print(f"{'Median (lowest) in ms':36}{'A visitor':>14}{'A change':>14}{'Its wait':>14}")
    for label, rounds in costs.items():
        cells = [f"{np.median(one):.0f} ({min(one):.0f})" for one in np.transpose(rounds)]
        print(f"{label:36}" + "".join(cell.rjust(14) for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(int(arguments.serve[0]), Path(arguments.serve[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        port, choice = free_port(), Path(folder, "patches.txt")
        command = [sys.executable, "-m", "tests.benchmarks.patches", "--serve", str(port), choice]
        with running(command, port, Path(folder, "server.log")) as process:
            url = f"http://127.0.0.1:{port}/explorer"
            asyncio.run(measure(url, psutil.Process(process.pid), choice, arguments.rounds))


if __name__ == "__main__":
    main()
