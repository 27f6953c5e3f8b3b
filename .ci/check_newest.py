"""Installs the wheel on the newest Python that has wheels of its dependencies, and uses it there.

`.ci/newest` starts this. It runs the install check, the README's examples, the estimators' contract
and every frozen file, with the newest libraries. A deprecation warning from our own calls fails it.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from check_install import ROOT, UV, build_wheel, check_git_url, install, package_in, use_package

TESTS = [
    "tests/test_docs.py::test_examples_run[README.md]",
    # What the estimators promise.
    "tests/base",
    "tests/votes/test_estimator_checks.py",
    "tests/graphs/test_estimator.py::test_passes_scikit_learns_checks",
    "tests/blends/test_models.py::test_scikit_learn_checks",
    # What users have stored.
    "tests/model_files",
    "tests/pages/runtime/test_links.py",
    "tests/teaching/lessons/test_reader.py",
    "tests/teaching/lessons/test_format_2.py",
    "tests/teaching/classroom/test_store.py",
    "tests/studies/test_results.py",
    "tests/studies/test_own_methods.py::test_a_version_1_file_with_an_estimator_still_opens",
    "tests/studies/test_runner.py::test_a_version_1_journal_still_resumes",
]
LOUD_UV = [sys.executable, "-m", "uv"]
# Wheels alone, since a dependency that must be compiled does not install for most people.
WHEELS_ONLY = ["--only-binary", ":all:"]


def offered_versions() -> list[str]:
    """Released series of Python, newest first: conda-forge's, or else those that are installed."""
    if shutil.which("micromamba"):
        search = ["micromamba", "search", "--json", "--channel", "conda-forge", "python>=3.11"]
        found = json.loads(subprocess.check_output(search))["result"]["pkgs"]
    else:
        print("Without micromamba, only the Pythons that are installed can be tried.")
        search = [*LOUD_UV, "python", "list", "cpython", "--only-installed", "--output-format=json"]
        found = json.loads(subprocess.check_output(search))
    releases = (re.fullmatch(r"3\.(\d+)\.\d+", python["version"]) for python in found)
    return [f"3.{minor}" for minor in sorted({int(r[1]) for r in releases if r}, reverse=True)]


def has_wheels(version: str) -> bool:
    command = [*UV, "pip", "compile", ROOT / "pyproject.toml", "--python-version", version]
    result = subprocess.run([*command, *WHEELS_ONLY], capture_output=True, text=True)
    if "No solution found" in result.stderr:
        print(f"Python {version} is passed over. {' '.join(result.stderr.split())}")
        return False
    # Any other failure, such as the network's, must not pass for a reason to try an older one.
    assert result.returncode == 0, result.stderr
    return True


def newest_python(folder: Path) -> str:
    """What uv takes for it: a path or a version."""
    version = next(filter(has_wheels, offered_versions()))
    if not shutil.which("micromamba"):
        return version
    create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
    subprocess.run([*create, "--prefix", folder, f"python={version}"], check=True)
    return str(folder / "bin" / "python")


def watch_for_deprecations(python: Path, package: Path, log: Path) -> None:
    shutil.copy(ROOT / ".ci" / "deprecations.py", package.parent)
    (package.parent / "deprecations.pth").write_text("import deprecations\n", encoding="utf-8")
    os.environ["DEPRECATIONS_LOG"] = str(log)
    # The watch relies on an internal of Python, so it must show that it works on this one.
    example = "import warnings; warnings.warn('a trial', DeprecationWarning)"
    trial = [python, "-c", f"exec(compile({example!r}, 'README.md', 'exec'))"]
    subprocess.run(trial, check=True, capture_output=True)
    assert "a trial" in log.read_text(encoding="utf-8")
    log.write_bytes(b"")


def install_test_tools(python: Path, versions: Path) -> None:
    """They may not hold any library back from the ``versions`` that users get."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    tools = [
        tool for tool in project["optional-dependencies"]["dev"] if project["name"] not in tool
    ]
    command = [*UV, "pip", "install", "--python", python, "--constraints", versions, *tools]
    subprocess.run(command, check=True)


def run_tests(python: Path, folder: Path, env: dict[str, str]) -> bool:
    """From a copy that lacks the source, so that they can import only what was installed."""
    for name in ("tests", "docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    shutil.copy(ROOT / ".ci" / "frozen_files.py", folder / "conftest.py")
    # As errors, the warnings would never reach the log.
    command = [python, "-m", "pytest", "-q", "--override-ini", "filterwarnings=", *TESTS]
    return subprocess.run(command, cwd=folder, env=env).returncode == 0


def main(folder: Path) -> None:
    os.environ["CHECK_PYTHON"] = newest_python(folder / "python")
    python = install(folder, [build_wheel(folder), *WHEELS_ONLY])
    subprocess.run([python, "--version"], check=True)
    versions = subprocess.check_output([*LOUD_UV, "pip", "freeze", "--python", python], text=True)
    print(*versions.split())
    (folder / "versions.txt").write_text(versions, encoding="utf-8")
    package = package_in(folder)
    log = folder / "deprecations.log"
    check_git_url(folder / "from-git", package)
    watch_for_deprecations(python, package, log)
    env = use_package(python, folder)
    install_test_tools(python, folder / "versions.txt")
    passed = run_tests(python, folder / "checkout", env)
    if deprecated := sorted(set(log.read_text(encoding="utf-8").splitlines())):
        sys.exit("\n".join(["Our own calls cause these deprecation warnings:", *deprecated]))
    if not passed:
        sys.exit("Tests fail on the newest Python.")
    print("All is well on the newest Python, with no deprecation warning.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(Path(work).resolve())
