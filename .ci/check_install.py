"""Installs the project as others will, outside the checkout and read-only, and uses it.

    python .ci/check_install.py FOLDER [REQUIREMENT] [more arguments for `uv pip install`]

With no requirement, the source package is built, and the wheel from it.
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
import explorer
from explorer import Dashboard, FeatureGraphRegressor, PMinCqClassifier, load_dataset

assert "site-packages" in explorer.__file__, explorer.__file__
for name, model in [("sonar", PMinCqClassifier()), ("housing", FeatureGraphRegressor())]:
    data = load_dataset(name)
    assert model.fit(data.X, data.y).score(data.X, data.y) > 0.6, name
lessons = Dashboard(page="lessons").current
assert lessons.link["lesson"] and not lessons.error, lessons.error
"""


def install(folder: Path, requirement: list[str]) -> Path:
    """Returns the new environment's interpreter."""
    root, uv = Path(__file__).resolve().parents[1], [sys.executable, "-m", "uv", "--quiet"]
    if not requirement:
        subprocess.run([*uv, "build", "--out-dir", folder, root], check=True)
        requirement = [str(next(folder.glob("*.whl")))]
    base = os.environ.get("CHECK_PYTHON", sys.executable)
    subprocess.run([*uv, "venv", "--python", base, folder / "venv"], check=True)
    python = folder / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    subprocess.run([*uv, "pip", "install", "--python", python, *requirement], check=True)
    return python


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


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    python = install(folder, sys.argv[2:])
    package = next((folder / "venv").rglob("site-packages/explorer"))
    make_read_only(package)
    env = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    try:
        subprocess.run([python, "-c", USE], cwd=folder, env=env, check=True)
        check_serving(python, folder, env)
    finally:
        for path in [package, *filter(Path.is_dir, package.rglob("*"))]:
            path.chmod(stat.S_IRWXU)
    print("The installed package fits both estimators, opens a lesson and serves.")


if __name__ == "__main__":
    main()
