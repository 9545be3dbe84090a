"""The small client holds all that runs in a checkout, and nothing of the server's."""

import io
import re
import sys
import zipfile
from importlib.metadata import packages_distributions

import grimp
from django.test import Client

from genetree_site.small_client.wheel import REQUIREMENTS, wheel_name

OURS = ("genes", "learning", "genetree_site")
BROUGHT_BY_MCP = {"anyio", "pydantic", "typing-extensions"}


def test_the_wheel_has_every_module_and_requirement_that_the_client_imports(db):
    wheel = zipfile.ZipFile(io.BytesIO(Client().get(f"/client/{wheel_name()}").content))
    shipped = {
        re.sub(r"(/__init__)?\.py$", "", name).replace("/", ".") for name in wheel.namelist()
    }
    graph = grimp.build_graph(
        *OURS, include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    # Only the import of transcripts asks for a score.
    graph.remove_module("genes.language.classifier.model")
    needed = {m for m in graph.modules if m.startswith(("genes.client", "learning.client"))}
    needed |= {imported for module in needed for imported in graph.find_upstream_modules(module)}
    assert {module for module in needed if module.startswith(OURS)} - shipped == set()

    outside = {m for m in needed if not m.startswith(OURS)} - sys.stdlib_module_names
    providers = packages_distributions()
    required = {providers[module][0].lower().replace("_", "-") for module in outside}
    assert required - BROUGHT_BY_MCP - set(REQUIREMENTS) == set()
    assert not {"django", "celery", "numpy"} & set(REQUIREMENTS)
