"""`genetree connect --machine` and `genetree disconnect --machine`."""

import argparse
import contextlib
import os
from collections.abc import Iterable

from genes.client.commands.options import PRIVACY, chosen_hosts, server_url
from genes.client.setup import signin
from genes.client.setup.installation import Installation, uninstall
from genes.client.setup.layouts import MACHINE, layout_of
from genes.client.setup.leaving import leave
from genes.client.setup.machine import Machine, ProjectGrant
from genes.client.setup.selftest import report_line, self_test
from genes.client.setup.switches import switched_off
from genes.client.storage import files
from genes.client.storage.connection import discovered_connections, machine_file
from learning.errors import GeneTreeError


def _stored() -> Machine:
    with contextlib.suppress(GeneTreeError):  # A damaged one is replaced.
        return Machine.load()
    return Machine()


def connect(options: argparse.Namespace) -> int:
    old = _stored()
    url = server_url(options.url or next((grant.url for grant in old.grants), None))
    hosts = chosen_hosts(options.host or old.hosts)
    installation = Installation("", MACHINE)
    for host in hosts:
        installation.add(host)
    answer = signin.sign_in_machine(url, signin.given_token())
    grants = [ProjectGrant(url, **grant) for grant in answer["grants"]]
    if not grants:
        raise GeneTreeError(
            "None of your projects has a git remote yet. An admin gives it one by connecting a "
            "checkout, or on its Agents page."
        )
    others = [grant for grant in old.grants if grant.url != url]
    Machine(sorted({*old.hosts, *(host.name for host in hosts)}), grants + others).save()
    installation.save()
    _revoke(grant for grant in old.grants if grant.url == url)
    print(f"Connected this machine to {url} as {answer['person']}. It covers the checkouts of:")
    for grant in grants:
        print(*(f"  {remote} ({grant.project})" for remote in grant.remotes), sep="\n")
    print("Nothing is sent from any other. Run this again after you join a project.")
    print(f"\n{PRIVACY}\n")
    passed = True
    for host in hosts:
        problem = switched_off(host, os.getcwd()) or self_test(os.getcwd(), host, MACHINE)
        print(report_line(host, layout_of(host, "", MACHINE).hooks.name, problem))
        passed = passed and not problem
    return 0 if passed else 1


def _revoke(grants: Iterable[ProjectGrant]) -> None:
    for grant in grants:
        if not signin.revoke(grant.url, grant.token):
            print(f"{grant.url} does not answer, so revoke this machine's tokens there yourself.")
            return


def disconnect() -> int:
    machine = _stored()
    removed = uninstall([""], MACHINE)
    for connection in discovered_connections("machine"):
        for line in leave(connection):
            print(line)
    _revoke(machine.grants)
    removed = files.remove(machine_file()) or removed
    print("Disconnected this machine." if removed else "This machine was not connected.")
    return 0
