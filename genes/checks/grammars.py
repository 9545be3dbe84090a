"""ast-grep's parser, loaded as quickly as a hook needs it."""

import sys
from _frozen_importlib_external import PathFinder  # importlib would load `warnings`.

TYPE_CHECKING = False
_NATIVE = "ast_grep_py.ast_grep_py"


def _native() -> object:
    """The package around it holds only type hints, and with `typing` takes ten times as long."""
    package = PathFinder.find_spec("ast_grep_py")
    spec = package and PathFinder.find_spec(_NATIVE, package.submodule_search_locations)
    if _NATIVE in sys.modules or not (spec and spec.loader):
        return __import__("ast_grep_py")
    module = spec.loader.create_module(spec)
    assert module
    spec.loader.exec_module(module)
    sys.modules[_NATIVE] = module
    return module


if TYPE_CHECKING:
    from ast_grep_py import SgNode, SgRoot
else:
    _module = _native()
    SgNode, SgRoot = _module.SgNode, _module.SgRoot

__all__ = ["SgNode", "SgRoot"]
