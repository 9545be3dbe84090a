"""System evolution, the staff admin, and what neither of them may show."""

import re
from datetime import timedelta
from html import unescape

import time_machine
from django.contrib import admin
from django.test import RequestFactory
from django.utils import timezone

from genes.models import Conversation, Message
from genes.views.listings import LISTINGS
from learning import projects
from learning.accounts.access import role_of
from learning.models import AuditEntry, Project, Role
from tests.pages.world import admin_urls
from tests.support.cast import make_cast
from tests.support.tree import TreeDriver, banned_call

EVOLUTION = "/settings/system-evolution/"


def test_system_evolution_counts_across_projects_and_each_figure_links_to_its_rows(cast, tree):
    other = make_cast("warehouse")
    TreeDriver(other).teach(other.teacher, "never call exec")
    gene = tree.teach(cast.teacher, "never call exec")
    tree.teach(cast.teacher, "never call exec")
    with time_machine.travel(timezone.now() - timedelta(days=2)):
        tree.catch(cast.teacher, gene)
    tree.catch(cast.teacher, gene)
    tree.propose(
        cast.teacher, banned_call("eval") | {"compliant": banned_call("eval")["violating"]}
    )

    page = cast.viewer.pages.get(EVOLUTION).text
    content = page.partition("<main")[2].partition("</main>")[0]
    assert "<form" not in content
    assert re.search(r"2 projects</span>\s*<span[^>]*>3 times", content)
    for words, rows in (gene.sentence, 3), ("2 catches", 2), ("Gene: It gets its own samples", 1):
        link = unescape(re.search(rf'href="([^"]+)">{re.escape(words)}', content)[1])
        assert len(cast.viewer.pages.get(EVOLUTION + link).context["rows"]) == rows


def test_summaries_hold_nothing_of_a_project_that_the_viewer_is_not_in(cast, world):
    projects.create_project(cast.outsider.actor, "elsewhere")
    urls = ["/", "/inbox/", "/settings/models/", "/settings/tokens/", EVOLUTION]
    for url in [*urls, *(f"{EVOLUTION}{key}/" for key in LISTINGS)]:
        assert not re.search("shop|plain words", cast.outsider.pages.get(url).text), url
    gene_id = world["gene"].url.split("/")[-2]
    assert cast.outsider.pages.get(f"{EVOLUTION}corrections/?like={gene_id}").status_code == 404
    assert cast.outsider.pages.get(f"/p/elsewhere/genes/{gene_id}/").status_code == 404


def test_only_its_author_sees_a_message_and_can_delete_it(cast, tree):
    gene = tree.teach(cast.teacher, "never call exec")
    tree.catch(cast.teacher, gene, "CANARY-hit")
    tree.turn(cast.teacher, reply="CANARY-reply", diff="CANARY-diff", commands=["CANARY-command"])
    tree.say(cast.teacher, "what does CANARY-77 mean?", "private")
    url = f"/p/shop/conversations/{Conversation.objects.get(key='private').pk}/"

    assert "CANARY-77" in cast.teacher.pages.get("/p/shop/conversations/").text
    assert "CANARY-77" not in cast.admin.pages.get("/p/shop/conversations/").text
    for staff_url in admin_urls():
        assert "CANARY" not in cast.staff.pages.get(staff_url).text, staff_url
    for guess in "message/?text__contains=C", "turn/?reply__gt=C", "hit/?turn__message__text=C":
        assert cast.staff.pages.get(f"/admin/genes/{guess}").status_code == 400

    assert "CANARY-77" not in cast.teacher.pages.post(url, follow=True).text
    assert not Message.objects.filter(text__contains="CANARY").exists()


def test_the_admin_edits_no_row_directly_and_every_list_has_search_and_filters(cast):
    request = RequestFactory().get("/")
    request.user = cast.staff.user
    ours = {
        m: a
        for m, a in admin.site._registry.items()
        if m.__module__.startswith(("genes", "learning"))
    }
    assert {"Generation", "Artifact", "Reward", "Experience"} <= {model.__name__ for model in ours}
    for model, page in ours.items():
        assert page.search_fields
        assert page.list_filter
        assert not page.has_add_permission(request)
        assert not page.has_delete_permission(request)
        assert page.has_change_permission(request) == (model is Project)


def test_staff_change_a_project_through_the_audited_actions(cast, tmp_path):
    url = f"/admin/learning/project/{cast.project.pk}/change/"
    form = {"activation_mode": "stage_only", "person": cast.outsider.user.pk, "role": Role.ADMIN}
    refused = cast.staff.pages.post(url, form | {"repository": "not a place"})
    assert "A repository is a git URL" in str(refused.context["adminform"].form.errors)
    assert Project.objects.get().activation_mode == "require_approval"

    cast.staff.pages.post(url, form | {"repository": str(tmp_path)})
    assert role_of(cast.outsider.actor, cast.project) == Role.ADMIN
    actions = AuditEntry.objects.filter(via="staff").values_list("action", flat=True)
    assert set(actions) == {"mode changed", "repository changed", "role changed"}

    deletion = {"action": "delete_projects", "_selected_action": cast.project.pk}
    assert "cannot be undone" in cast.staff.pages.post("/admin/learning/project/", deletion).text
    assert not Project.objects.get().deleting
    cast.staff.pages.post("/admin/learning/project/", deletion | {"confirmed": "yes"})
    assert Project.objects.get().deleting
