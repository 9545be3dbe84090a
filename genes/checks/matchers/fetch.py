"""`fetch`: web addresses that an agent must not fetch, by its own tool or by curl."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.actions import Action, Fetch
from genes.checks.document import Check, Outcome, clean_text, excerpt
from genes.checks.globs import literal_in, name_matches
from genes.checks.haystack import Needs, fold
from genes.checks.matchers.base import Matcher, Part, Problem, describe_listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from genes.checks.shell.line import Line
    from genes.checks.shell.parser import Invocation

_PROGRAMS = ("curl", "wget")


class FetchedAddress(Matcher):
    reference = """fetch: hosts (with their subdomains) or host/path that the web tool, curl and
  wget may not fetch. * works; "!host" is an exception; exceptions alone forbid all else.
{"fetch":["pastebin.com","github.com/*/settings"]}"""
    options = ()
    parses_commands = True
    is_quick = True

    def read(self, value: object) -> list[str]:
        return sorted(
            "!" * given.startswith("!") + given.lstrip("!").rpartition("://")[2].rstrip("/").lower()
            for given in fields.strings(value)
        )

    def problems(self, part: Part) -> list[str]:
        is_blank = any(not each.lstrip("!") for each in part["fetch"])
        return ['"fetch": each entry needs a host, such as example.com.'] * is_blank

    def describe(self, part: Part) -> str:
        return f"fetching {describe_listed(part['fetch'], 'any address')}"

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return ["fetch", "command"]

    def needs(self, action_type: str, check: Check) -> Needs:
        if action_type != "command":
            return [[]]
        domains = [each.partition("/")[0] for each in check["fetch"] if each[0] != "!"] or ["*"]
        named = [fold(literal_in(domain).strip(".")).split() for domain in domains]
        programs = [program.encode() for program in _PROGRAMS]
        return [[programs, *([piece] for piece in pieces)] for pieces in named]

    def decide_quickly(self, check: Check, action: Action) -> Outcome:
        assert isinstance(action, Fetch)
        host = _forbidden_host(check["fetch"], action.url)
        # A query or a user name may be a secret.
        return [("", 0, excerpt(clean_text(host)), "")] if host else [], 0

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        arguments = invocation.arguments
        if invocation.program not in _PROGRAMS or invocation.typed is not invocation:
            return
        for position, operand in enumerate(arguments.operands):
            is_address = "://" in operand or ("." in operand and position not in arguments.doubtful)
            if (
                host := _forbidden_host(check["fetch"], operand, sure=is_address)
            ) and "\0" not in host:
                yield "", f"fetches {host}"


MATCHERS = [FetchedAddress("fetch")]


def _is_this_machine(host: str) -> bool:
    is_loopback = host.startswith("127.") and host.replace(".", "").isdigit()
    return is_loopback or host in ("0.0.0.0", "::1") or f".{host}".endswith(".localhost")


def _forbidden_host(patterns: list[str], url: str, *, sure: bool = True) -> str:
    """Empty if it may be fetched. For a word that may be no address, only a named host counts."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
    except ValueError:
        return ""
    host = (parts.hostname or "").rstrip(".")

    def covers(pattern: str) -> bool:
        domain, _, path = pattern.lstrip("!").partition("/")
        hosts = [domain, f"*.{domain}", *([domain[2:]] if domain[:2] == "*." else [])]
        names = [host, parts.netloc.rpartition("@")[2].lower()]
        if not any(name_matches(each, name) for each in hosts for name in names):
            return False
        return name_matches(f"/{path}/*".replace("//", "/"), f"{parts.path.lower()}/")

    wanted = [pattern for pattern in patterns if pattern[0] != "!"] or ["*"]
    if _is_this_machine(host) or not sure:
        wanted = [pattern for pattern in wanted if pattern != "*"]
    is_excepted = any(covers(pattern) for pattern in patterns if pattern[0] == "!")
    return host if any(map(covers, wanted)) and not is_excepted else ""
