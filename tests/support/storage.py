"""What empty turns take on disk, with every index."""

import secrets

from django.db import connection

from genes.actions.events import store_events
from genes.models import Entry, Gene, Generation, Wording
from genes.protocol.events import EVENT

TOLD = 200
REPLY_GUARDS = 20
_SIZE = {
    "sqlite": "SELECT page_size * page_count FROM pragma_page_size, pragma_page_count",
    "postgresql": "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables",
}


def add_rules(project, count):
    """Their ids. They skip the gates, which would take minutes."""
    own = {"project": project}
    generation = Generation.objects.create(number=1, **own)
    genes = Gene.objects.bulk_create(
        Gene(kind="lesson", origin="person", state="active", **own) for _ in range(count)
    )
    Wording.objects.bulk_create(Wording(gene=gene, sentence="Be brief.", **own) for gene in genes)
    Entry.objects.bulk_create(
        Entry(gene=gene, generation=generation, state="active", everyone=True, **own)
        for gene in genes
    )
    with connection.cursor() as cursor:
        entry = "SELECT id FROM genes_entry WHERE gene_id = genes_gene.id"
        cursor.execute(f"UPDATE genes_gene SET entry_id = ({entry})")
    return [gene.pk for gene in genes]


def report_turns(actor, project, rules, count, *, per_conversation=10, prompt=""):
    """Each conversation starts by naming every rule, as told or as left out."""
    for number in range(count):
        turn = {"type": "turn", "turn": secrets.token_hex(12), "ran": rules[:REPLY_GUARDS]}
        if number % per_conversation == 0:
            conversation = secrets.token_hex(18)
            turn |= {"delivered": rules[:TOLD], "omitted": rules[TOLD:]}
        if prompt:
            turn["message"] = _report(actor, project, conversation, type="message", text=prompt)
        _report(actor, project, conversation, **turn)


def _report(actor, project, conversation, **fields):
    sent = {"id": secrets.token_hex(12), "conversation": conversation, **fields}
    assert not store_events(actor, project, "claude", [EVENT.validate_python(sent)])
    return sent["id"]


def stored_bytes(*, compact=False):
    """`compact` leaves out the free space, which new rows would fill."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            for model in "gene", "turn", "receipt", "message", "conversation", "geneset":
                cursor.execute(f"VACUUM {'FULL' * compact} genes_{model}")
        elif compact:
            cursor.execute("VACUUM")
        cursor.execute(_SIZE[connection.vendor])
        return int(cursor.fetchone()[0])
