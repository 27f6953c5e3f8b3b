"""Installs the project as others will, outside the checkout and read-only, and uses it.

    python .ci/check_install.py FOLDER [REQUIREMENT] [more arguments for `uv pip install`]

With no requirement, the source package is built, and the wheel from it. A second environment then
gets the checkout's git URL, which must install the very same files. Each command runs with no extra
installed, and then each tutorial's Python with the extras that it names.
"""

import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

USE = """
import holoviews as hv

import explorer
from explorer import Dashboard, FeatureGraphRegressor, PMinCqClassifier, load_dataset

assert "site-packages" in explorer.__file__, explorer.__file__
for name, model in [("sonar", PMinCqClassifier()), ("housing", FeatureGraphRegressor())]:
    data = load_dataset(name)
    assert model.fit(data.X, data.y).score(data.X, data.y) > 0.6, name
lessons = Dashboard(page="lessons").current
assert lessons.link["lesson"] and not lessons.error, lessons.error

hv.save(explorer.plotting.plot_graph(model), "graph.html")
data = load_dataset("haberman")
data.X.assign(churn=data.y).to_csv("customers.csv", index=False)
data.X.head().to_csv("next_week.csv", index=False)
"""
LIST_COMMANDS = """
from typer.main import get_command

from explorer.cli import app

for name, command in get_command(app).commands.items():
    for subcommand in getattr(command, "commands", [""]):
        print(name, subcommand)
"""
ONCE = "--repeats 1 --jobs 1"
# Each with a file that it must write. What it prints goes to printed.txt.
COMMANDS = {
    "datasets sonar": "printed.txt",
    "fit customers.csv --target churn --predict next_week.csv": "predictions.csv",
    "blend customers.csv --target churn --save churn.model --report churn.html": "churn.html",
    "predict churn.model next_week.csv --explain 2 --out predicted.csv": "predicted.csv",
    "publish site --only median": "site/index.html",
    "merge handed-in.json --out answers.csv": "answers.csv",
    # Two jobs, since worker processes must find the package too.
    "study votes --datasets iris --methods nn,p-mincq --jobs 2": "results/votes/table.tex",
    f"study histograms --methods nn,p-mincq {ONCE}": "results/histograms/report.html",
    f"study graphs --datasets housing --methods svm,rescaled {ONCE}": "results/graphs/report.html",
    f"study stability --datasets power_sum:8 --methods svm {ONCE}": "results/stability/report.html",
    # It is the four above at their full size, which takes long and downloads five datasets.
    "study all --help": "printed.txt",
}
ROOT = Path(__file__).resolve().parents[1]
HANDED_IN = ROOT / "tests/teaching/classroom/version1/answers-Zoe.json"
UV = [sys.executable, "-m", "uv", "--quiet"]


def install(folder: Path, requirement: list[str]) -> Path:
    """Returns the new environment's interpreter."""
    base = os.environ.get("CHECK_PYTHON", sys.executable)
    subprocess.run([*UV, "venv", "--python", base, folder / "venv"], check=True)
    python = folder / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    subprocess.run([*UV, "pip", "install", "--python", python, *requirement], check=True)
    return python


def build_wheel(folder: Path) -> str:
    subprocess.run([*UV, "build", "--out-dir", folder, ROOT], check=True)
    return str(next(folder.glob("*.whl")))


def package_in(folder: Path) -> Path:
    return next((folder / "venv").rglob("site-packages/explorer"))


def installed_files(package: Path) -> dict[Path, bytes]:
    """The package's own, and those that declare its dependencies and its command."""
    (metadata,) = package.parent.glob("ensemble_explorer-*.dist-info")
    paths = [*package.rglob("*"), metadata / "METADATA", metadata / "entry_points.txt"]
    return {path.relative_to(package.parent): path.read_bytes() for path in paths if path.is_file()}


def check_git_url(folder: Path, package: Path) -> None:
    """The same files need no second run. A URL has only what is committed."""
    if subprocess.check_output(["git", "status", "--porcelain"], cwd=ROOT):
        print("The checkout has uncommitted changes, so its git URL is not compared.")
        return
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    install(folder, [f"git+{ROOT.as_uri()}@{commit}", "--no-deps"])
    ours = installed_files(package)
    theirs = installed_files(package_in(folder))
    assert ours == theirs, [path for path in ours | theirs if ours.get(path) != theirs.get(path)]


def make_read_only(package: Path) -> None:
    for path in [*package.rglob("*"), package]:
        if path.is_dir():
            # Root ignores permissions, but nobody can make a cache folder where a file is.
            (path / "__pycache__").touch()
            path.chmod(stat.S_IRUSR | stat.S_IXUSR)


def check_commands(python: Path, folder: Path, env: dict[str, str]) -> None:
    offered = subprocess.check_output([python, "-c", LIST_COMMANDS], cwd=folder, env=env, text=True)
    for name in offered.splitlines():
        is_run = any(command.startswith(name.strip()) for command in [*COMMANDS, "serve"])
        assert is_run, f"Add `{name.strip()}` to COMMANDS."
    shutil.copy(HANDED_IN, folder / "handed-in.json")
    for command, output in COMMANDS.items():
        print("ensemble-explorer", command)
        arguments = [python.with_name("ensemble-explorer"), *command.split()]
        with (folder / "printed.txt").open("wb") as printed:
            subprocess.run(arguments, cwd=folder, env=env, stdout=printed, check=True)
        assert (folder / output).stat().st_size, command


@contextmanager
def serving(command: list[Path | str], cwd: Path, log: Path, env: dict[str, str]) -> Iterator[str]:
    """Yields the address, once the server answers on a free port of this computer."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*command, "--address", "127.0.0.1", "--port", str(port)]
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=output)
    try:
        for _ in range(900):
            assert server.poll() is None, log.read_text(encoding="utf-8")
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()
    assert "Traceback" not in (text := log.read_text(encoding="utf-8")), text


def fetch(address: str) -> str:
    with build_opener(HTTPCookieProcessor).open(address, timeout=120) as response:
        return response.read().decode()


def check_serving(python: Path, folder: Path, env: dict[str, str]) -> None:
    log = folder / "server.log"
    room = [python.with_name("ensemble-explorer"), "serve", "--classroom"]
    with serving([*room, "--answers", "room.sqlite"], folder, log, env) as address:
        assert "<title>Ensemble Explorer</title>" in fetch(f"{address}/?page=lessons")
        assert "The bootstrap and bagging" in fetch(f"{address}/class/")
        teachers_page = re.findall(r"/teacher/\S+", log.read_text(encoding="utf-8"))[0]
        assert "The room's answers" in fetch(address + teachers_page)
    # The README's command, which is typed in a clone.
    with serving([python.with_name("panel"), "serve", "explorer"], ROOT, log, env) as address:
        assert "<title>Ensemble Explorer</title>" in fetch(address)


def follow_tutorials(python: Path, folder: Path, env: dict[str, str]) -> None:
    """Those in Python. The class needs a browser, so only the tests follow it."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for page in sorted((ROOT / "docs" / "tutorials").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        program = "\n".join(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S))
        if not program:
            continue
        print("Following", page.name)
        for extra in re.findall(r'pip install "\.\[(\w+)\]"', text):
            needs = project["optional-dependencies"][extra]
            subprocess.run([*UV, "pip", "install", "--python", python, *needs], check=True)
        steps = [[python, "-c", program]]
        for arguments in re.findall(r"^ensemble-explorer (.*)", text, re.M):
            steps.append([python.with_name("ensemble-explorer"), *shlex.split(arguments)])
        (folder / page.stem).mkdir()
        for step in steps:
            subprocess.run(
                step, cwd=folder / page.stem, env=env, stdout=subprocess.PIPE, check=True
            )


def use_package(python: Path, folder: Path) -> dict[str, str]:
    """Returns the environment variables under which its compiled solvers are found again."""
    package = package_in(folder)
    make_read_only(package)
    env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    env.pop("PYTHONPATH", None)
    try:
        subprocess.run([python, "-c", USE], cwd=folder, env=env, check=True)
        check_commands(python, folder, env)
        check_serving(python, folder, env)
        follow_tutorials(python, folder, env)
    finally:
        for path in [package, *filter(Path.is_dir, package.rglob("*"))]:
            path.chmod(stat.S_IRWXU)
    print("The installed package runs each command and the tutorials.")
    return env


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    python = install(folder, sys.argv[2:] or [build_wheel(folder)])
    if not sys.argv[2:]:
        check_git_url(folder / "from-git", package_in(folder))
    use_package(python, folder)


if __name__ == "__main__":
    main()
