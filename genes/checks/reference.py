"""The guard language, written for a model that has nothing else to go on."""
# ruff: noqa: E501

LANGUAGE_REFERENCE = r"""A guard is one JSON object: an optional scope plus one or more matchers.
It hits when ANY matcher does. Only what an action newly introduces counts. Use the narrowest
matcher that fits (commands, protect, calls, imports before regex): a false alarm is worse than a
miss. Add no scope that the person did not state or clearly imply.

SCOPE
paths, exclude: globs. No slash = that name at any depth ("*.{ts,tsx}", ".env"). With a slash = from
  the root ("src/**", "**/tests/**", "/README.md").
languages: python javascript (with jsx) typescript (with tsx) go rust java kotlin swift dart c cpp
  csharp ruby php scala elixir lua solidity zig | bash css html json yaml markdown terraform nix
  haskell | sql dockerfile toml ini xml makefile r perl objc powershell graphql protobuf vue svelte
  cmake gdscript groovy julia latex notebook (Jupyter code cells, which python also covers).
  For other files use paths.
on: which actions words, regex, require, max_* and code read: "write" (default), "reply" (what the
  agent says), "command" (raw command text). paths and languages narrow writes only.
any: [guard, ...] when parts need different scopes or options.

TEXT
words: whole words or phrases, any alphabet, any case. List each inflection. Single symbols work.
regex: RE2, case-sensitive unless it starts with (?i). No lookaround or backreferences. ^ $ are line
  ends, \A \z text ends. \b and \w are ASCII only. Code points: \x{1F600}.
require: regexes that must ALL be present; hits when one is missing.
Options: within: ["code"|"comments"|"strings"|"prose"] (where a match starts; "code" skips comments
  and strings, so leave it out if the match starts in a string; "prose" skips Markdown code blocks and
  spans, and means comments in source files). allow: regexes; a hit that overlaps one is dropped (use instead of lookaround). when:
  regexes; apply only if the text contains one. case_sensitive: bool. max_matches: tolerate N.
{"on":["reply","write"],"paths":["docs/**"],"words":["utilize","utilizes"],"within":["prose"]}
{"languages":["sql"],"regex":["(?i)\\bdelete\\s+from\\b[^;]*"],
 "allow":["(?i)\\bwhere\\b"],"within":["code"]}
{"languages":["dockerfile"],"when":["^CMD "],"require":["^USER "]}

CODE (syntax tree: comments and strings never hit)
calls: "print" (that function, not obj.print), "os.system", "console.*", ".forEach" (method on
  anything), "dbg!", constructors. Import aliases are followed.
imports: module and all inside it, in every import/require/use form; "os.path" also hits
  `from os import path`.
pattern: ast-grep patterns, each one complete node; $A = one node, $$$ = any number. Needs languages.
rule: an ast-grep rule object (kind, pattern, regex, has, inside, not, all, any; add "stopBy":"end"
  to look beyond direct children). Needs languages. calls/imports cover the first group of languages,
  pattern/rule the first two.
{"languages":["python"],"exclude":["scripts/**"],"calls":["os.system"],"imports":["pickle"]}
{"languages":["python"],"calls":["requests.get"],"allow":["timeout\\s*="]}
{"languages":["typescript"],"rule":{"kind":"enum_declaration"}}

COMMANDS (parsed: quoted text and comments never hit; chains, pipes, bash -c, sudo, env, xargs,
python -m, npx, uv run, program paths and global options are looked through)
commands: each written as typed: program, subcommands, flags. All listed words must be present; flags
  in any order, combined or not; extra arguments are fine. a|b = alternatives, * = wildcard (also as
  the program). Give both spellings of a flag (-y|--yes). "python" and "pip" also cover python3 and
  pip3 (excuse them with allow, which tests that one command's text); "python2" is only that.
  Settings go first: "HUSKY=0 git commit". Or an object, all of whose conditions hold:
  run: as above. without: [flags, words or NAME=value]; hits only if none is present (required
  flags). unless_via: ["uv run"]. piped_to: "sh|bash". cwd: [folder globs].
  must_match / must_not_match: regex on each argument after run's words, or on the value of
  flag: "-m|--message", or on argument: 1 only.
{"commands":["git clean -f","yarn add|install","terraform apply -auto-approve",
 {"run":"helm upgrade","without":["--dry-run"]},
 {"run":"gh pr create","flag":"-t|--title","must_match":"^[A-Z]+-\\d+ "},
 {"run":"psql","flag":"-c","must_not_match":"(?i)truncate"}]}

FILES AND SIZES
protect: globs that no write or command (>, rm, mv, cp, tee, sed -i) may change; reading is fine.
  Takes exclude, not paths. against: subset of ["create","edit","delete","read"] (default: first three).
name_must_match, name_must_not_match: one regex on a new file's name, without its folder.
max_lines, max_line_length, max_words, max_characters, max_bytes: numbers.
{"protect":["vendor/**","*.lock"]}
{"paths":["models/**/*.sql"],"name_must_match":"^(stg|dim)_"}
{"on":["reply"],"max_words":150}

CHECK TOOL (only when no matcher can decide; a project has 8 slots)
code: sandboxed Python that defines check(action); action has "type", "path", "text". Return a list
  of (line, message). Has re, json, csv, tomllib, datetime; no ast, yaml, yield, files or network.
{"paths":["*.json"],"code":"import json\ndef check(action):\n    keys = list(json.loads(action['text']))\n    return [] if keys == sorted(keys) else [(1, 'sort the keys')]"}

SAMPLES are actions: {"type":"write","path":"a.py","content":"...","before":"(optional)"},
{"type":"command","command":"..."}, {"type":"reply","text":"..."}. Every violating sample must hit
and no compliant one may; make the compliant ones near misses.
"""
