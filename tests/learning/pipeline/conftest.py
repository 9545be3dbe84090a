import sys
import types
from contextlib import closing

import pytest

from tests.learning.pipeline.support import Bench, Service


@pytest.fixture
def bench(cast):
    return Bench(cast)


@pytest.fixture
def service(settings):
    with closing(Service()) as running:
        settings.OUTBOUND_ALLOW_LIST = [running.url]
        yield running


@pytest.fixture
def table(cast, service):
    """A target whose versions are look-up tables, evaluated by the user's endpoint."""
    bench = Bench(cast, "table", "custom")
    service.answer = lambda body: (200, {"output": body["content"].get(body["input"], "")})
    bench.release("v1", {"a": "1", "b": "2"})
    bench.configure(evaluation_url=f"{service.url}/evaluate")
    bench.add_cases([("a", "1"), ("b", "2"), ("c", "3"), ("d", "4"), ("e", "5")])
    return bench


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Installs a function under an entry point, as a package of the user's would."""
    module = types.ModuleType("plug_ins")
    monkeypatch.setitem(sys.modules, "plug_ins", module)
    monkeypatch.syspath_prepend(tmp_path)

    def install(function, group="genetree.optimizers"):
        name = function.__name__
        setattr(module, name, function)
        folder = tmp_path / f"{name}-1.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[{group}]\n{name} = plug_ins:{name}\n")
        return name

    return install
