from genes.checks.actions import Command, Reply, Write
from genes.checks.compiled import compile_checks
from genes.checks.definition import validate_definition
from genes.checks.engine import run_checks


def verdict(definition, action):
    return run_checks(compile_checks({1: validate_definition(definition)}), action)


def hits(definition, action):
    result = verdict(definition, action)
    assert result.unchecked == {}
    return result.hits


def lines(definition, path, content, before=None):
    return [hit.line for hit in hits(definition, Write(path, content, before))]


def denies(definition, command, **where):
    return bool(hits(definition, Command(command, **where)))


def objects_to(definition, text):
    return bool(hits({"on": "reply", **definition}, Reply(text)))
