"""The guard language, written for a model that has nothing else to go on."""

from genes.checks import matchers

_INTRODUCTION = r"""A guard is one JSON object: an optional scope plus one or more matchers.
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
on: what words, regex, require, max_* and code read: "write" (default), "reply" (what the agent
  says), "commit_message" (whole, however it is given), "command" (raw text; last resort).
  paths and languages narrow writes only.
branch: apply only while on these branches (* works; ["!main"] = any other).
before: ["commit"] on a text or code matcher: the text may be written, but not committed.
strength: "deny" (default), "ask" (the person confirms: for "ask first" rules) or "warn".
exempt: [{"path":...,"line":"its text"}]; only when the person names an exception.
any: [guard, ...] when parts need different scopes or options. Keys beside it are shared.
{"on":["commit_message"],"require":["\\A(feat|fix|docs)(\\(.+\\))?!?: "],"regex":["\\A.{73}"]}
"""
_SAMPLES = """SAMPLES are actions. Every violating one must hit and no compliant one may; make the
compliant ones near misses.
{"type":"write","path":"a.py","content":"... or null if deleted","before":"(optional)"}
{"type":"command","command":"..."} {"type":"reply","text":"..."} {"type":"read","path":".env"}
{"type":"mcp","server":"...","tool":"...","arguments":{}} {"type":"fetch","url":"..."}
{"type":"change","files":["a.py"]} is the end of a turn that changed these (paths, or as a write).
Where a guard depends on git or order, give each sample the "context" that it needs: branch,
upstream; files as above in staged, unstaged, untracked, ignored, committed (on this branch) and
files (the rest); history, oldest first.
{"type":"command","command":"git commit -m x","context":{"branch":"main","staged":["a.py"],
 "history":[{"ran":"pytest","passed":true},{"edited":"a.py"}]}}
"""
_MATCHERS = dict.fromkeys(matchers.load(key).reference for key in matchers.MODULES)
LANGUAGE_REFERENCE = "\n".join([_INTRODUCTION.rstrip(), *_MATCHERS, _SAMPLES])
