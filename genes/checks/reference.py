"""The guard language, written for a model that has nothing else to go on."""

from genes.checks import matchers

_INTRODUCTION = """A guard is one JSON object: an optional scope plus one or more matchers.
It hits when ANY matcher does. Only what an action newly introduces counts. Use the narrowest
matcher that fits (commands, protect, calls, imports before regex): a false alarm is worse than a
miss. Add no scope that the person did not state or clearly imply.

SCOPE
paths, exclude: globs. No slash = that name at any depth ("*.{ts,tsx}", ".env"). With a slash =
  from the root ("src/**", "**/tests/**", "/README.md").
languages: python javascript (with jsx) typescript (with tsx) go rust java kotlin swift dart c cpp
  csharp ruby php scala elixir lua solidity zig | bash css html json yaml markdown terraform nix
  haskell | sql dockerfile toml ini xml makefile r perl objc powershell graphql protobuf vue svelte
  cmake gdscript groovy julia latex notebook (Jupyter code cells, which python also covers).
  For other files use paths.
on: which actions words, regex, require, max_* and code read: "write" (default), "reply" (what the
  agent says), "command" (raw command text). paths and languages narrow writes only.
any: [guard, ...] when parts need different scopes or options.

"""
_SAMPLES = """SAMPLES are actions: {"type":"write","path":"a.py","content":"...","before":"(optional)"},
{"type":"command","command":"..."}, {"type":"reply","text":"..."}. Every violating sample must hit
and no compliant one may; make the compliant ones near misses.
"""
_MATCHERS = dict.fromkeys(matchers.load(key).reference for key in matchers.MODULES)
LANGUAGE_REFERENCE = "\n".join([_INTRODUCTION.rstrip(), *_MATCHERS, _SAMPLES])
