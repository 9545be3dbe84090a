"""Words and phrases that a rule bans from prose."""

import re

from genes.language.guards.parts import Context, Part, literal_regex
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase, unquoted
from genes.language.parsing.scope import Scope, languages_in


def banned_words(phrase: Phrase, scope: Scope, context: Context) -> list[Part]:
    """As in: never say "leverage"."""
    plain_words = _plain_words(phrase, context)
    if not (phrase.find("<<speech>>") or plain_words or _quotes_prose(phrase, scope)):
        return []
    opening = phrase.find(r"(?:start|open|begin)\w*")
    words = [_trimmed(unquoted(match[0]).strip()) for match in phrase.take("<<quoted>>")]
    if words:
        phrase.take("<<about_words>>")
        listed = phrase.find("<<listed_word>>")
        words += [each[0] for each in listed if Phrase(each[0]).leftover() and phrase.take(each[0])]
    unquoted_words = phrase.find("<<unquoted_words>>")[:1] if phrase.original.isascii() else []
    for match in [] if words else unquoted_words or plain_words:
        phrase.use(*match.span())
        words += re.split(r",? (?:or|and) |, | ?/ ?", match["words"])
    phrase.take("<<speech>>|<<about_words>>")
    if not words or not all(words):
        return []
    guard = {"on": ["reply", "write"], "paths": table("scopes")["prose"], "within": ["prose"]}
    if mentions("conversing", phrase.original) and not scope:
        guard = {"on": ["reply"], "within": ["prose"]}
    if opening and phrase.original.count("sentence"):
        starts = [rf"(?i)(?:^|[.!?]\s+){literal_regex(word)}" for word in words]
        bad = tuple(f"Done. {word}, it works." for word in words)
        return [Part(guard | {"regex": starts}, bad, (f"It is {words[0]}.",), prose=True)]
    if opening:
        starts = [rf"(?i)\A\W*{literal_regex(word)}" for word in words]
        bad = tuple(f"{word}, here it is." for word in words)
        return [Part({"on": ["reply"], "regex": starts}, bad, (f"Done; {words[0]}.",), prose=True)]
    exact = any(
        word.lower() in context.wanted.lower() and word not in context.wanted for word in words
    )
    spelled = words if exact else [form for word in words for form in _forms(word)]
    guard |= {"words": spelled, "case_sensitive": exact, "allow": table("code")["addresses"]}
    return [
        Part(guard, tuple(f"We note {word} here." for word in words), ("All done.",), prose=True)
    ]


def _quotes_prose(phrase: Phrase, scope: Scope) -> bool:
    quoted = [match[0] for match in phrase.find("<<quoted>>")]
    if not quoted or phrase.find("<<call>>|<<import>>|<<run>>"):
        return False
    if scope.channels or scope.within:
        return not any(map(_is_markup, quoted))
    if _is_prose(scope):
        # A rule file in docs/ also speaks of commands and files, and puts those in backticks.
        return not any(each[0] == "`" for each in quoted)
    plain = all(regex(table("code")["quoted_words"]).fullmatch(each) for each in quoted)
    in_words = all(each[0] != "'" for each in quoted) and phrase.find("^not|^never|use|using|write")
    return bool(plain and in_words) and not _is_about_code(phrase, scope)


def _trimmed(words: str) -> str:
    """Without the punctuation of the sentence around them. An abbreviation keeps its dot."""
    is_abbreviation = regex(r"(?:\w\.){2,}|(?:etc|fig|eq|vs|cf|approx)\.").fullmatch(words)
    return words if is_abbreviation else words.strip(" .,!…")


def _plain_words(phrase: Phrase, context: Context) -> list[re.Match[str]]:
    """The word after "not" in "say members, not users" or "it's GitHub, not Github"."""
    return [
        match
        for match in phrase.find("<<contrasted_words>>")
        if Phrase(match[0]).leftover()
        and not regex(table("programs")["plain"]).fullmatch(match[0])
        and (mentions("wording", context.wanted) or _is_respelled(match[0], context.wanted))
    ]


def _is_respelled(word: str, wanted: str) -> bool:
    letters = r"[- ]?".join(re.findall(r"[^\W_]", word))
    forms = re.findall(rf"(?i)(?<![\w.-]){letters}(?![\w(-])", wanted)
    return bool(forms) and word not in forms


def _is_markup(quotation: str) -> bool:
    return bool(regex(table("code")["markup"]).match(quotation))


def _forms(word: str) -> list[str]:
    """A banned word is banned in its other forms too, where its ending shows what they are."""
    inflections = table("grammar")["inflections"]
    return [
        word,
        *(
            re.sub(ending, form, word)
            for ending, forms in inflections
            for form in forms
            if word.isalpha() and re.search(ending, word)
        ),
    ]


def _is_prose(scope: Scope) -> bool:
    kinds = languages_in(scope)
    return "markdown" in kinds or any(regex("<<prose_path>>").search(path) for path in scope.paths)


def _is_about_code(phrase: Phrase, scope: Scope) -> bool:
    return bool(
        scope.languages
        or any(regex(table("code")["code_path"]).search(path) for path in scope.paths)
        or mentions("in_code", phrase.original)
    )
