from genes.actions.instructions import store_instructions
from genes.models import Checkout
from learning.accounts.access import Actor, locked
from learning.models import Project


def forget_checkout(actor: Actor, project: Project, key: str) -> None:
    with locked(project):
        Checkout.objects.filter(project=project, person=actor.person, key=key).delete()
        store_instructions(project, actor.person, key, {})
