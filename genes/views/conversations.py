"""A person's own conversations. Nobody else can reach them, whatever their role."""

from django.contrib import messages
from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from genes.actions.erasure import delete_conversation
from genes.models import Conversation, Message, Source
from genes.queries.erasure import genes_that_stay
from genes.queries.figures import Scope
from learning.accounts.access import Actor, get_project
from learning.models import Project
from learning.views.pages import fetch, page_with_forms, paginate

OPENING_LENGTH = 200


def _own(actor: Actor, project: Project) -> QuerySet[Conversation]:
    return Conversation.objects.filter(project=project, person=actor.person, deleted=False)


@require_GET
def conversations(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    said = Message.objects.filter(conversation=OuterRef("pk")).exclude(text="").order_by("pk")
    opening = Subquery(said.values_list(Left("text", OPENING_LENGTH))[:1])
    page = paginate(request, _own(actor, project).annotate(opening=opening).order_by("-last_at"))
    return render(request, "genes/conversations.html", {"project": project, "page": page})


@page_with_forms
def conversation(request: HttpRequest, slug: str, conversation_id: int) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    found = fetch(_own(actor, project), pk=conversation_id)
    scope = Scope(actor, [project])
    staying = [gene for gene in genes_that_stay(found) if gene.owner_id in (None, actor.person.pk)]
    if request.method == "POST":
        delete_conversation(actor, found)
        stayed = scope.genes().live().filter(pk__in=[gene.pk for gene in staying]).order_by("pk")
        labels = ", ".join(gene.label for gene in stayed)
        rest = f"These genes stay, without your quotes: {labels}." if labels else "No gene stays."
        messages.success(request, f"The conversation is deleted. {rest}")
        return redirect("conversations", slug)
    sources = Prefetch("sources", scope.rows(Source).select_related("gene__wording"))
    page = paginate(request, found.messages.prefetch_related(sources).order_by("pk"))
    context = {"project": project, "conversation": found, "page": page, "staying": staying}
    return render(request, "genes/conversation.html", context)
