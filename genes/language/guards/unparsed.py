"""Whether the words that a reading left over could change what the rule means."""

from genes.language.guards.parts import Part, as_entry
from genes.language.parsing.grammar import mentions, regex
from genes.language.parsing.phrase import Phrase


def is_understood(phrase: Phrase, parts: list[Part]) -> bool:
    phrase.take("<<classifier>>|<<run_on>>|<<this_place>>|<<for_technology>>")
    if phrase.find("<<unnamed_files>>"):
        return False
    # "No npm dependencies" bans no command.
    if phrase.find("<<dependencies>>") and not all("imports" in part.guard for part in parts):
        return False
    if has_one_purpose(parts):
        take_unless_restricting(phrase, "<<purpose>>")
    return not phrase.leftover()


def take_unless_restricting(phrase: Phrase, source: str) -> None:
    for match in phrase.find(source):
        if not mentions("restricting", match[0]):
            phrase.use(*match.span())


def has_one_purpose(parts: list[Part]) -> bool:
    """A purpose ("for dates") describes a library or a program, but narrows `cat` or `pandas`."""
    names = [as_entry(each)["run"] for part in parts for each in part.guard.get("commands", ())]
    names += [name for part in parts for name in part.guard.get("imports", ())]
    are_tools = all({"commands", "imports"} & part.guard.keys() for part in parts)
    return are_tools and not any(regex("<<many_purposes>>").fullmatch(name) for name in names)
