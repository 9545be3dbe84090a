from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.db import connection

from genes.models import Gene, Generation, Message
from genes.tasks.verification import admit_gene
from learning import approvals
from learning.errors import Conflict
from tests.support.cast import Api, settle
from tests.support.tree import banned_call, check_tool


def at_once(calls):
    def run(call):
        try:
            return call()
        except Conflict as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_the_eight_slots_hold_under_concurrent_proposals(cast):
    for number in range(10):
        cast.teacher.agent.post("proposals", check_tool(f"word{number}"))
    at_once([partial(admit_gene, gene.pk) for gene in Gene.objects.all()])
    settle()
    kinds = sorted(Gene.objects.filter(verified_at__isnull=False).values_list("kind", flat=True))
    assert kinds == ["skill"] * 2 + ["tool"] * 8


def test_simultaneous_approvals_decide_each_gene_once_and_number_generations_in_order(cast, tree):
    genes = [tree.teach_through_agent(cast.teacher, banned_call(name)) for name in ("eval", "exec")]
    decisions = [
        partial(
            approvals.approve, cast.admin.actor, approvals.open_approval(gene), tree.basis(gene)
        )
        for gene in genes * 3
    ]
    assert at_once(decisions).count(None) == 2
    assert sorted(Generation.objects.values_list("number", flat=True)) == [1, 2, 3, 4]


def test_a_message_that_arrives_several_times_at_once_is_stored_once(cast):
    message = {"conversation": "talk", "id": "m", "text": "never call eval()"}
    token = cast.teacher.agent.token
    answers = at_once([partial(Api(token, "shop").post, "messages", message) for _ in range(6)])
    assert [answer.status_code for answer in answers] == [202] * 6
    assert Message.objects.count() == 1
