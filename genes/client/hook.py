"""The program that every hook runs: JSON in, JSON out, and always exit status 0.

Most of a hook's time goes into starting, so this first makes Python's imports cheaper.
"""

from __future__ import annotations

import gc
import marshal
import os
import sys
from _frozen_importlib import ModuleSpec  # `importlib.machinery` would load `warnings`.
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

ROOT = __file__.rsplit(os.sep, 3)[0]


class BytecodeLoader(SourceFileLoader):
    """Loads our modules straight from their bytecode, where that is up to date.

    Python's own search takes as long as running one of them does, and a hook has forty or more.
    """

    code: CodeType

    @classmethod
    def find_spec(cls, name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith(("genes.", "learning.")):
            return None
        stem = f"{ROOT}/{name.replace('.', '/')}"
        try:
            is_module = os.access(f"{stem}.py", os.F_OK)
            return cls._spec(name, stem) if is_module else cls._package(name, stem)
        except (OSError, ValueError, EOFError):
            return None  # Python's own import then writes the bytecode, or says what is wrong.

    @classmethod
    def _package(cls, name: str, folder: str) -> ModuleSpec:
        spec = cls._spec(name, f"{folder}/__init__")
        spec.submodule_search_locations = [folder]
        return spec

    @classmethod
    def _spec(cls, name: str, stem: str) -> ModuleSpec:
        loader, (folder, _, file) = cls(name, f"{stem}.py"), stem.rpartition("/")
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        spec.cached = f"{folder}/__pycache__/{file}.{sys.implementation.cache_tag}.pyc"
        with open(spec.cached, "rb", buffering=0) as bytecode:
            data = bytecode.read()
        source = os.stat(loader.path)
        # PEP 552: no flags, then the source's time and size.
        fields = 0, int(source.st_mtime) & 0xFFFFFFFF, source.st_size
        if data[:16] != MAGIC_NUMBER + b"".join([each.to_bytes(4, "little") for each in fields]):
            raise ValueError("The bytecode is out of date.")
        loader.code = marshal.loads(data[16:])
        return spec

    def get_code(self, fullname: str) -> CodeType:
        return self.code


def main() -> None:
    host, os.environ["GENETREE_HOME"] = sys.argv[1:3]
    gc.set_threshold(100_000)  # Imports leave no garbage to look for.
    sys.meta_path.insert(0, BytecodeLoader)
    from genes.client.hooks.dispatch import LARGEST_INPUT, respond
    from genes.client.hosts.base import load_host
    from genes.client.storage import fastjson

    data = sys.stdin.buffer.read(LARGEST_INPUT + 1)
    while len(data) > LARGEST_INPUT and sys.stdin.buffer.read(1_000_000):
        pass  # A host would report a broken pipe as a failed hook.
    answer = respond(load_host(host), data)
    sys.stdout.buffer.write(fastjson.dumps(answer))
    sys.stdout.buffer.flush()
    os._exit(0)  # An orderly shutdown would add a tenth to the run.
