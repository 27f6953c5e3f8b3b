"""Installs the project as others will, outside the checkout and read-only, and uses it.

    python .ci/check_install.py FOLDER [REQUIREMENT] [more arguments for `uv pip install`]

With no requirement, the source package is built, and the wheel from it. A second environment then
gets the checkout's git URL, which must install the very same files.
"""

import os
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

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
COMMANDS = {
    "blend customers.csv --target churn --scoring roc_auc --save churn.model": "churn.model",
    "predict churn.model next_week.csv --out predicted.csv": "predicted.csv",
    "publish site --only median": "site/index.html",
}
ROOT = Path(__file__).resolve().parents[1]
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


def check_git_url(folder: Path, package: Path) -> None:
    """The same files need no second run. A URL has only what is committed."""
    if subprocess.check_output(["git", "status", "--porcelain"], cwd=ROOT):
        print("The checkout has uncommitted changes, so its git URL is not compared.")
        return
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    install(folder, [f"git+{ROOT.as_uri()}@{commit}", "--no-deps"])
    ours, theirs = (
        {path.relative_to(top): path.read_bytes() for path in top.rglob("*") if path.is_file()}
        for top in (package, package_in(folder))
    )
    assert ours == theirs, [path for path in ours | theirs if ours.get(path) != theirs.get(path)]


def make_read_only(package: Path) -> None:
    for path in [*package.rglob("*"), package]:
        if path.is_dir():
            # Root ignores permissions, but nobody can make a cache folder where a file is.
            (path / "__pycache__").touch()
            path.chmod(stat.S_IRUSR | stat.S_IXUSR)


def check_serving(python: Path, folder: Path, env: dict[str, str]) -> None:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [python.with_name("ensemble-explorer"), "serve", "--port", str(port)]
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert server.poll() is None, log.read_text(encoding="utf-8")
            try:
                page = urlopen(f"http://127.0.0.1:{port}/?page=lessons", timeout=120).read()
                break
            except OSError:
                time.sleep(0.2)
        assert b"<title>Ensemble Explorer</title>" in page
    finally:
        server.terminate()
        server.wait()
    assert "Traceback" not in (text := log.read_text(encoding="utf-8")), text


def use_package(python: Path, folder: Path) -> dict[str, str]:
    """Returns the environment variables under which its compiled solvers are found again."""
    package = package_in(folder)
    make_read_only(package)
    env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    env.pop("PYTHONPATH", None)
    try:
        subprocess.run([python, "-c", USE], cwd=folder, env=env, check=True)
        for command, output in COMMANDS.items():
            program = python.with_name("ensemble-explorer")
            subprocess.run([program, *command.split()], cwd=folder, env=env, check=True)
            assert (folder / output).stat().st_size, command
        check_serving(python, folder, env)
    finally:
        for path in [package, *filter(Path.is_dir, package.rglob("*"))]:
            path.chmod(stat.S_IRWXU)
    print("The installed package fits, plots, blends, predicts, publishes and serves.")
    return env


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    python = install(folder, sys.argv[2:] or [build_wheel(folder)])
    if not sys.argv[2:]:
        check_git_url(folder / "from-git", package_in(folder))
    use_package(python, folder)


if __name__ == "__main__":
    main()
