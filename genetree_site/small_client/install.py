"""Installs GeneTree's small client under GENETREE_HOME, then runs it with any further arguments.

It needs nothing but Python. The server appends the call of `main`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from importlib.util import find_spec
from pathlib import Path

# Python imports this only while the library of the same name is missing.
UNPACK = """
import fcntl, importlib, lzma, os, sys
with open(__file__) as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    for path in (path for path in PACKED if not os.path.exists(path)):
        with open(f"{path}.xz", "rb") as packed, open(f"{path}.partial", "wb") as file:
            file.write(lzma.decompress(packed.read()))
        os.chmod(file.name, 0o755)
        os.replace(file.name, path)
        os.unlink(packed.name)
del sys.modules[__name__]
importlib.invalidate_caches()
importlib.import_module(__name__)
"""
# Those for which every dependency has a wheel. For a newer one, pip builds ast-grep-py with Rust.
BEST_VERSIONS = ("3.14", "3.13", "3.12", "3.11")


def run(*command: object) -> None:
    if subprocess.call(list(map(str, command))):
        sys.exit("GeneTree's client was not installed. The lines above say why.")


def works(python: object, code: str = "") -> bool:
    return not subprocess.call([str(python), "-I", "-c", code], stderr=subprocess.DEVNULL)


def best_python() -> str:
    if "{}.{}".format(*sys.version_info) in BEST_VERSIONS:
        return sys.executable
    for python in filter(None, (shutil.which(f"python{version}") for version in BEST_VERSIONS)):
        # A version manager's stand-in may be there for a version that is not switched on.
        if works(python):
            return python
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("GeneTree needs Python 3.11 or newer. Install one, and run this with it.")
    print("With this Python, pip builds ast-grep-py, which takes Rust and a C compiler.")
    return sys.executable


def python_with_pip(base: str, scratch: str) -> str:
    """pip stays outside the client's environment, where it would be a sixth of the size."""
    if base == sys.executable and find_spec("pip"):
        return base
    run(base, "-I", "-m", "venv", f"{scratch}/pip")
    return f"{scratch}/pip/bin/python"


def install(wheel_url: str, environment: Path) -> None:
    base, python = best_python(), environment / "bin/python"
    # After a failed attempt the next one starts afresh, perhaps with another Python.
    usable = python.exists() and (environment / "bin/genetree").exists()
    if not usable:
        run(base, "-I", "-m", "venv", "--clear", "--without-pip", environment)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = Path(scratch, wheel_url.rpartition("/")[2])
        urllib.request.urlretrieve(wheel_url, wheel)
        pip = [python_with_pip(base, scratch), "-I", "-m", "pip", "--python", python, "install"]
        pip += ["--quiet", "--no-compile", "--disable-pip-version-check", wheel]
        if usable:  # The server may have changed without a new version number.
            run(*pip, "--force-reinstall", "--no-deps")
        run(*pip)


def pack_sandbox(environment: Path) -> None:
    """Only check tools need it. Few projects have one, and it is a third of the size."""
    import lzma

    for library in environment.glob("lib/*/site-packages/pydantic_monty/_monty.*.so"):
        paths = [environment / "bin/monty", library]
        for path in paths:
            Path(f"{path}.xz").write_bytes(lzma.compress(path.read_bytes(), preset=0))
        library.with_name("_monty.py").write_text(f"PACKED = {list(map(str, paths))!r}{UNPACK}")
        for path in reversed(paths):
            path.unlink()


def link(program: Path) -> None:
    folder = Path.home() / ".local/bin"
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / "genetree"):
        (folder / "genetree").symlink_to(program)
    found = shutil.which("genetree")
    if not found or not program.samefile(found):
        print(f'To run it by name: export PATH="{program.parents[2]}/bin:$PATH"')


def main(wheel_url: str) -> None:
    home = Path(os.environ.get("GENETREE_HOME") or "~/.genetree").expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    environment = home / "venv"
    print(f"Installing GeneTree's client into {environment}.", flush=True)
    install(wheel_url, environment)
    if find_spec("_lzma") and works(environment / "bin/python", "import lzma"):
        pack_sandbox(environment)
    launcher = "from genes.client.setup.launchers import write_launcher; write_launcher()"
    run(environment / "bin/python", "-I", "-c", launcher)
    program = environment / "bin/genetree"
    link(program)
    if sys.argv[1:]:
        sys.stdout.flush()
        os.execv(program, [str(program), *sys.argv[1:]])
