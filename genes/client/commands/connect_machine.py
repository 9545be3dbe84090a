"""`genetree connect --machine` and `genetree disconnect --machine`."""

import argparse
import contextlib
import os

from genes.client.commands.options import PRIVACY, chosen_hosts, server_url
from genes.client.discovery import postpone_refresh
from genes.client.setup import signin
from genes.client.setup.installation import Installation, uninstall
from genes.client.setup.layouts import MACHINE, layout_of
from genes.client.setup.leaving import leave
from genes.client.setup.machine import Machine
from genes.client.setup.selftest import report_line, self_test
from genes.client.setup.switches import switched_off
from genes.client.storage import files
from genes.client.storage.connection import discovered_connections, machine_file
from learning.errors import GeneTreeError

NO_REMOTE = "none yet: an admin gives a project its git remote by connecting a checkout"


def _stored() -> Machine:
    with contextlib.suppress(GeneTreeError):  # A damaged one is replaced.
        return Machine.load()
    return Machine()


def connect(options: argparse.Namespace) -> int:
    old, machine = _stored(), _stored()
    url = server_url(options.url or next(iter(machine.tokens), None))
    hosts = chosen_hosts(options.host or machine.hosts)
    installation = Installation("", MACHINE)
    for host in hosts:
        installation.add(host)
    answer = signin.sign_in_machine(url, signin.given_token())
    machine.tokens[url] = answer["token"]
    machine.hosts = sorted({*machine.hosts, *(host.name for host in hosts)})
    machine.replace_grants(url, answer["grants"])
    machine.save()
    postpone_refresh()
    installation.save()
    if url in old.tokens:
        _revoke(old, url)
    print(f"Connected this machine to {url} as {answer['person']}. It covers the checkouts of:")
    print(*(f"  {remote}" for remote in machine.covered or [NO_REMOTE]), sep="\n")
    print("Projects that you join later are added. Nothing is sent from any other checkout.")
    print(f"\n{PRIVACY}\n")
    passed = True
    for host in hosts:
        problem = switched_off(host, os.getcwd()) or self_test(os.getcwd(), host, MACHINE)
        print(report_line(host, layout_of(host, "", MACHINE).hooks.name, problem))
        passed = passed and not problem
    return 0 if passed else 1


def _revoke(machine: Machine, url: str) -> None:
    # One by one as well, since the machine's own token may have been revoked already.
    agents = (signin.revoke(url, grant.token) for grant in machine.grants if grant.url == url)
    if not (signin.revoke(url, machine.tokens[url], "/machine") and all(agents)):
        print(f"{url} does not answer, so revoke this machine's tokens there yourself.")


def disconnect() -> int:
    machine = _stored()
    removed = uninstall([""], MACHINE)
    for connection in discovered_connections("machine"):
        for line in leave(connection):
            print(line)
    for url in machine.tokens:
        _revoke(machine, url)
    removed = files.remove(machine_file()) or removed
    print("Disconnected this machine." if removed else "This machine was not connected.")
    return 0
