"""Shell commands that a rule names."""

import re
import shlex
from dataclasses import replace

from genes.language.draft import Json
from genes.language.guards.parts import Context, NotUnderstood, Part, as_entry, with_samples
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase, unquoted
from genes.language.parsing.scope import Scope, take_scope

FLAG = r"--?[A-Za-z][\w-]*(?:\.\w+)*(?:=[^\s`'\",]*)?"
_VALUED_FLAG = rf"`{FLAG}(?: [^`]+)?`|{FLAG}(?: <<flag_value>>)?"
_THROUGH = "through|via|with|using|under|prefix(?:ed)?"
_END_OF_WORD = r"(?:[\s;\"']|$)"
Words = tuple[str, ...]


def take_commands(phrase: Phrase) -> list[Words]:
    """Use up each command, such as ("terraform", "apply|destroy", "-auto-approve")."""
    found = []
    for match in phrase.find("<<quoted>>"):
        words = tuple(re.sub(r"<[^>]*>|(?<!/)\.\.\.|…", " ", unquoted(match[0])).split())
        if words and _is_command(words, phrase, match):
            phrase.use(*match.span())
            found.append((match.start(), words))
    for match in phrase.find(r"[\w.][\w./+-]*(?<!\.)"):
        if phrase.text[match.start()] == match[0][0] and _is_program(match[0], phrase, match):
            rest = regex(table("programs")["arguments"]).match(phrase.text, match.end())
            written = re.sub(
                r"(?<=\w)(?:,? or |,? and |, |/)(?=\w+(?: |,|$))", "|", rest[0] if rest else ""
            )
            written = re.sub(
                r"\b((?:un)?install|\w+grade|rollback|deploy|reset|delete)s$", r"\1", written
            )
            words = (match[0].lower() if _is_known(match[0]) else match[0], *written.split())
            if _is_command(words, phrase, match):
                phrase.use(match.start(), rest.end() if rest else match.end())
                found.append((match.start(), words))
    return [words for _, words in sorted(found)]


def _is_known(word: str) -> bool:
    programs = table("programs")
    return bool(regex(f"{programs['plain']}|{programs['ambiguous']}").fullmatch(word))


def _is_run(phrase: Phrase, match: re.Match[str]) -> bool:
    return bool(
        regex(r"\b(?:run|running|ran|execute|executing)(?: bare| plain| raw)?$").search(
            phrase.before(match.start())
        )
    )


def _is_program(word: str, phrase: Phrase, match: re.Match[str]) -> bool:
    if _is_known(word):
        return word != "just" or not regex(r"(?:n't|not|never|we|you|i)$").search(
            phrase.before(match.start())
        )
    if regex(table("programs")["script"]).fullmatch(word):
        return mentions("run", phrase.original) or word[:2] == "./"
    return _acts_as_program(word, phrase, match)


def _acts_as_program(word: str, phrase: Phrase, match: re.Match[str]) -> bool:
    """An unknown word is a program if a flag, or "run" and a subcommand, show it to be one."""
    shapes = table("programs")
    if not regex(shapes["name"]).fullmatch(word) or mentions("ordinary_word", word):
        return False
    after = phrase.text[match.end() :]
    if regex(shapes["flagged"]).match(after):
        return not regex(rf"(?:{shapes['plain']}|{shapes['ambiguous']})\b").search(
            phrase.text[: match.start()]
        )
    return _is_run(phrase, match) and bool(regex(shapes["commanded"]).match(after))


def _is_command(words: Words, phrase: Phrase, match: re.Match[str]) -> bool:
    if re.search(r"[(){};<>]|^\W*$|(?:^| )[|=&]+(?: |$)", " ".join(words)) or mentions(
        "speech", phrase.unused()
    ):
        return False
    if not _is_program(words[0], phrase, match):
        if regex("<<subcommand>>").fullmatch(words[0]) and not _is_run(phrase, match):
            return False  # In `commit --amend` and `apply -auto-approve`, the program is left out.
        has_flag = any(re.fullmatch(FLAG, word) for word in words[1:])
        return bool(re.fullmatch(r"[a-z][\w-]*", words[0])) and (has_flag or _is_run(phrase, match))
    is_word = regex(table("programs")["ambiguous"]).fullmatch(words[0]) and match[0][0] != "`"
    if _is_run(phrase, match) or (len(words) > 1 and not is_word):
        return True
    if len(words) > 1:
        return any(regex("-.*|<<subcommand>>(?:\\|.*)?").fullmatch(word) for word in words[1:])
    after = phrase.original[match.end() :].lstrip("`'\"")
    if regex(r"\b(?:in|inside|under|for)(?: \w+)?$").search(phrase.before(match.start())):
        return False
    if regex(r" (?:cli )?(?:commands?|calls?|cli|binary|executable)\b").match(after):
        return not regex("<<function>>").fullmatch(words[0])
    if regex(r"\b(?:plain|bare|raw|system|global)$").search(phrase.before(match.start())):
        return True
    if regex(table("programs")["ambiguous"]).fullmatch(words[0]):
        alone = regex(r"(?:^not|\b(?:use|using|or|bare|plain)|^no)$").search(
            phrase.before(match.start())
        )
        in_shell = regex(table("programs")["shell_context"]).search(phrase.original)
        return bool(
            alone
            and words[0].lower() not in table("programs")["never_alone"]
            and (in_shell or not regex("<<function>>").fullmatch(words[0]))
            and regex(r"$|,| (?:or|for|to|directly|here)\b").match(after)
        )
    return not regex(table("programs")["described"]).match(after)


def banned_commands(phrase: Phrase, context: Context) -> list[Part]:
    commands = take_commands(phrase)
    if phrase.find("without"):
        return _with_required_flags(phrase, commands, "without")
    listed = list(commands)
    if phrase.find(FLAG):
        phrase.take("<<thing_run>>")
    for match in phrase.take(_VALUED_FLAG):
        flag = regex("<<placeholder_value>>").sub("=*", match[0].strip("`")).split()
        another = regex(r"(?:\bor|\band|,)$").search(phrase.before(match.start()))
        if not commands:
            listed.append((*_command_elsewhere(context, flag[0]), *flag))
        elif another:
            listed += [(*_without_arguments(words), *flag) for words in commands]
        else:
            listed = [(*words, *flag) for words in listed]
    found = [_banned(words) for words in listed]
    return found + _banned_tasks(phrase, context) + _banned_settings(phrase, context)


def _banned_settings(phrase: Phrase, context: Context) -> list[Part]:
    """Where no file is named, `HUSKY=0` is what a command line sets."""
    if context.scope or take_scope(phrase.trial()):
        return []
    settings = [match[0].strip("`") for match in phrase.take(table("programs")["setting"])]
    return [
        Part({"commands": [f"{each} *", f"export {each}"]}, (f"{each} make",), (f"echo {each}",))
        for each in settings
    ]


def _banned_tasks(phrase: Phrase, context: Context) -> list[Part]:
    """`db:reset` is the same task whichever program starts it."""
    shape = table("programs")["task"]
    is_run = mentions("run", context.text)
    names = [match[0].strip("`") for match in phrase.take(shape["says"])] if is_run else []
    entries = ({"run": shape["runners"], "must_not_match": f"^{name}$"} for name in names)
    return [
        Part({"commands": [entry]}, (f"rake {name}",), (f"grep {name} notes",))
        for entry, name in zip(entries, names, strict=True)
    ]


def _command_elsewhere(context: Context, flag: str) -> Words:
    """Whose flag it is: a program that the rule names elsewhere, or any."""
    named = take_commands(Phrase(context.text))
    if not named and len(flag) < 4:
        raise NotUnderstood
    if not named:
        return ("*",)
    has_flags = any(word.startswith("-") for word in named[0])
    return _without_arguments(named[0]) if has_flags else named[0][:1]


def _without_arguments(words: Words) -> Words:
    return (words[0], *(word for word in words[1:] if word[0].isalpha()))


def _line(words: Words) -> str:
    return " ".join("tool" if word == "*" else word.partition("|")[0] for word in words).replace(
        "=*", "=a"
    )


def _banned(words: Words) -> Part:
    line = _line(words)
    good = [f"echo {shlex.quote(line)}", f"grep -rn {shlex.quote(words[-1].lstrip('-'))} docs"]
    if words[0] in ("echo", "grep"):
        good = [f"git log --grep {shlex.quote(line)}"]
    if len(words) > 1 and words[0] != "*":
        good.append(f"{words[0]} --version")
    return Part({"commands": _spellings(words)}, (line, f"ls && {line}"), tuple(good))


def _spellings(words: Words) -> list[str]:
    """`manage.py flush` is also `python manage.py flush`."""
    starts = table("programs")["started_as"].get(words[0], ()) if words[1:] else ()
    return [" ".join((start, *words[1:])) for start in (words[0], *starts)]


def required_flags(phrase: Phrase, context: Context) -> list[Part]:
    """As in "always pass -n to kubectl" and "run pytest through uv run"."""
    commands = take_commands(phrase)
    if not commands and phrase.find(FLAG):
        commands = take_commands(Phrase(context.text))[:1]
        if mentions("installing", context.text):
            commands = [words if words[1:] else (*words, "install") for words in commands]
    if (
        len(commands) == 1
        and (flags := [word for word in commands[0] if word.startswith("-")])
        and not _split_wrapper(commands[0])
    ):
        # "Always use `helm upgrade --atomic`" asks for the flag; "always run ..." may be a duty.
        insists = phrase.find("always|only") and phrase.find("<<use>>|<<supply>>")
        bare = commands[0][: commands[0].index(flags[0])]
        return [_needing(bare, [flag], flags) for flag in flags] if insists else []
    if len(commands) > 1 and any(map(_is_wrapper, commands)) and phrase.take(_THROUGH):
        *inner, wrapper = sorted(commands, key=_is_wrapper)
        return [_only_via(each, wrapper) for each in inner]
    if len(commands) == 1 and phrase.find("always|only") and (split := _split_wrapper(commands[0])):
        return [_only_via(*split)]
    return _with_required_flags(phrase, commands, "<<supply>>|with|always|use")


def _is_wrapper(words: Words) -> bool:
    return bool(regex(table("programs")["wrappers"]).fullmatch(" ".join(words)))


def _split_wrapper(words: Words) -> tuple[Words, Words] | None:
    cuts = (cut for cut in range(len(words) - 1, 0, -1) if _is_wrapper(words[:cut]))
    splits = ((words[cut : cut + 1], words[:cut]) for cut in cuts)
    # In `uv add`, the second word is the wrapper's own subcommand.
    own = regex("(?!pip)<<subcommand>>")
    return next((each for each in splits if not own.fullmatch(each[0][0])), None)


def _only_via(inner: Words, wrapper: Words) -> Part:
    through = table("programs")["wrapper_names"].get(" ".join(wrapper), " ".join(wrapper))
    entry = {"run": " ".join(inner), "unless_via": [through]}
    return Part({"commands": [entry]}, (_line(inner),), (f"{through} {_line(inner)}",))


def _with_required_flags(phrase: Phrase, commands: list[Words], verbs: str) -> list[Part]:
    valued = rf"{_VALUED_FLAG}|`?[A-Z][A-Z_]+=[^\s`]*`?"
    flags = [_required_flag(match[0]) for match in phrase.take(valued)]
    if not (commands and flags and phrase.take(verbs)):
        return []
    phrase.take("<<supply>>|explicit(?:ly)?|only")
    flags = [re.sub(r"=(?:<.*|\.\.\.)?$", "", flag) for flag in flags]
    choices = [flags] if phrase.find("or") else [[flag] for flag in flags]
    return [_needing(words, either, flags) for words in commands for either in choices]


def _required_flag(written: str) -> str:
    """The flag, with its value if that is a name and no placeholder."""
    flag, *values = written.strip("`").split()
    is_name = len(values) == 1 and re.fullmatch(r"[a-z][\w-]+", values[0]) and "=" not in flag
    return f"{flag}={values[0]}" if is_name else flag


def _needing(words: Words, either: list[str], every: list[str]) -> Part:
    entry = {"run": " ".join(words), "without": [*either, "--help"]}
    if len(words) == 1:
        entry["without"] = [*entry["without"], *table("programs")["local_subcommands"]]
    settings = [flag for flag in every if not flag.startswith("-")]
    line = " ".join([*settings, _line(words), *(flag for flag in every if flag not in settings)])
    return Part({"commands": [entry]}, (_line(words),), (line, f"echo {shlex.quote(_line(words))}"))


def rival_commands(phrase: Phrase, context: Context) -> list[Part]:
    """Choosing one package manager rules out the others."""
    commands = take_commands(phrase)
    if len(commands) != 1 or not phrase.take("<<use>>|only|on"):
        return []
    phrase.take("<<package_purpose>>")
    rivals = table("programs")["rivals"].get(" ".join(commands[0]), [])
    return [_banned(tuple(rival.split())) for rival in rivals]


def sparing_commands(part: Part, text: str) -> Part:
    """The part, narrowed so that the commands and flags named in `text` pass."""
    phrase = Phrase(text)
    commands = take_commands(phrase)
    flags = [match[0] for match in phrase.take(FLAG)]
    if phrase.find("<<unnamed_argument>>") and not (flags or commands):
        raise NotUnderstood
    entries = [_spare(as_entry(entry), commands, flags) for entry in part.guard["commands"]]
    narrowed = replace(part, guard={**part.guard, "commands": entries})
    # To the matcher, `python3` is one of the names of `python`.
    if versioned := [words[0] for words in commands if words[0].removesuffix("3") in entries]:
        allow = [rf"\b{name}\b" for name in versioned if name.endswith("3")]
        narrowed = replace(narrowed, guard=narrowed.guard | ({"allow": allow} if allow else {}))
    return with_samples(narrowed, [_line(words) for words in commands if len(words) > 1])


def _spare(entry: Json, commands: list[Words], flags: list[str]) -> str | Json:
    banned = entry["run"].split()
    without = [*entry.get("without", ()), *(flag for flag in flags if flag not in banned)]
    via = list(entry.get("unless_via", ()))
    for words in commands:
        if (split := _split_wrapper(words)) and split[0][0] == banned[0]:
            via.append(" ".join(split[1]))
        elif _is_wrapper(words) and words[0] != banned[0]:
            via.append(table("programs")["wrapper_names"].get(" ".join(words), " ".join(words)))
        elif set(banned) < set(words) and words[0] == banned[0]:
            without += next(word for word in words if word not in banned).split("|")
    narrowed = {**entry, "without": without, "unless_via": via}
    kept = {key: value for key, value in narrowed.items() if value}
    return kept if len(kept) > 1 else str(entry["run"])


def as_text(part: Part, scope: Scope) -> Part:
    """A command that is banned inside scripts, Dockerfiles or workflows is a line of text."""
    entries = part.guard.get("commands", ())
    if not entries or not set(scope.languages) <= set(table("programs")["script_languages"]):
        return part
    if len(entries) == 1 and as_entry(entries[0]).keys() == {"run", "without"}:
        return _lacking_as_text(part, scope)
    if not all(isinstance(entry, str) and "*" not in entry for entry in entries):
        raise NotUnderstood
    lines = [
        [f"(?:{'|'.join(map(re.escape, word.split('|')))})" for word in entry.split()]
        for entry in entries
    ]
    sources = [
        r"(?:^|[\s;&|(\"'])" + r"[ \t]+(?:[^\s;&|]+[ \t]+)*?".join(words) + _END_OF_WORD
        for words in lines
    ]
    guard = {
        "languages": list(scope.languages),
        "regex": sources,
        "within": ["code"] if "yaml" not in scope.languages else ["code", "strings"],
    }
    frame = {"dockerfile": "RUN {}", "yaml": "run: {}"}.get(scope.languages[0], "{}")
    line = _line(tuple(entries[0].split()))
    return Part(guard, (frame.format(line),), (f"# {line}",))


def _lacking_as_text(part: Part, scope: Scope) -> Part:
    """The command up to its end, unless that holds one of the flags."""
    (entry,) = part.guard["commands"]
    called = as_text(Part({"commands": [entry["run"]]}, (), ()), scope)
    start = called.guard["regex"][0].removesuffix(_END_OF_WORD)
    flags = [flag for flag in entry["without"] if flag.startswith("-")]
    allow = [rf"\s{re.escape(flag)}\b" if len(flag) > 2 else rf"\s-\w*{flag[1]}" for flag in flags]
    guard = called.guard | {"regex": [start + r"[ \t](?:[^\n;&|\\]|\\\n?)*"], "allow": allow}
    return Part(guard, (f"{called.bad[0]} a",), tuple(f"{called.bad[0]} {x}" for x in flags[:1]))
