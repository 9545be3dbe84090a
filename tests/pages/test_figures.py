"""A figure opens exactly the rows that it counts."""

import re
from datetime import timedelta
from html import unescape
from urllib.parse import urljoin

import time_machine
from django.utils import timezone

from genes.actions import trial
from genes.models import Gene, Message
from learning.models import Judgment
from tests.support.cast import settle
from tests.support.tree import banned_call

EVOLUTION = "/settings/system-evolution/"
IMPACT = "/p/shop/impact/"


def rows_behind(person, url, words):
    """How many rows the link with these words opens, over all of its pages."""
    link = re.search(rf'href="([^"]+)">{words}<', person.pages.get(url).text)[1]
    link, count = urljoin(url, unescape(link)), 0
    for number in range(1, 100):
        page = person.pages.get(f"{link}&page={number}").context["page"]
        count += len(page)
        if not page.has_more:
            break
    return count


def test_the_judges_figure_opens_only_the_answers_that_it_sums(cast):
    said = {"question": "lasting", "answer": "yes", "model": "built-in", "milliseconds": 1}
    Judgment.objects.bulk_create(Judgment(project=cast.project, **said) for _ in range(515))
    assert rows_behind(cast.viewer, EVOLUTION, "500") == 500


def test_figures_of_thirty_days_open_no_older_row(cast, tree):
    with time_machine.travel(timezone.now() - timedelta(days=31)):
        gene = tree.teach(cast.teacher, "never call exec")
        tree.catch(cast.teacher, gene)
    tree.catch(cast.teacher, gene)
    for _ in range(2):
        tree.teach(cast.teacher, "never call exec")
    assert rows_behind(cast.viewer, EVOLUTION, "1 catch") == 1
    assert rows_behind(cast.viewer, EVOLUTION, "2 corrections") == 2
    assert rows_behind(cast.viewer, EVOLUTION, re.escape(gene.sentence)) == 2


def test_a_changed_mark_changes_the_figure_of_an_earlier_day(cast, tree):
    with time_machine.travel(timezone.now() - timedelta(days=2)):
        hit = tree.catch(cast.teacher, tree.teach(cast.teacher, "never call exec"))
    assert rows_behind(cast.viewer, EVOLUTION, "1 catch") == 1
    trial.mark_hit(cast.teacher.actor, hit, "false")
    assert rows_behind(cast.viewer, EVOLUTION, "0 catches") == 0


def test_an_imported_rule_is_no_correction(cast, tree):
    tree.say(cast.teacher, "never call exec in this repo", imported=True)
    cast.teacher.pages.post(f"/inbox/suggestions/{Message.objects.get().pk}/", {"answer": "yes"})
    settle()
    assert Gene.objects.get().in_force
    assert rows_behind(cast.viewer, EVOLUTION, "0 corrections") == 0


def test_a_node_counts_no_false_alarm_as_caught_and_leads_to_every_hit(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    hits = [tree.catch(cast.teacher, gene, f"exec({n})") for n in range(13)]
    for hit in hits[-2:]:
        trial.mark_hit(cast.teacher.actor, hit, "false")
    url = gene.get_absolute_url()
    assert [rows_behind(cast.viewer, url, n) for n in ("11", "2", "See all 13")] == [11, 2, 13]

    listing = f"/p/shop/hits/?gene={gene.pk}"
    oldest = f"/p/shop/hits/{hits[0].pk}/"
    assert oldest in cast.teacher.pages.get(listing).text
    assert rows_behind(cast.viewer, listing, "False alarms") == 2
    answer = cast.teacher.pages.post(oldest, {"verdict": "false", "next": listing})
    assert answer["Location"] == listing
    assert rows_behind(cast.viewer, url, "10") == 10


def test_each_figure_of_is_it_helping_opens_its_rows(cast, tree):
    with time_machine.travel(timezone.now() - timedelta(days=40)):
        idle = tree.teach_through_agent(cast.teacher, banned_call("open"))
        gene = tree.teach(cast.teacher, "never call exec")
        tree.catch(cast.teacher, gene)
    hits = [tree.catch(cast.teacher, gene) for _ in range(5)]
    trial.mark_hit(cast.teacher.actor, hits[0], "false")
    for _ in range(2):
        tree.teach(cast.teacher, "never call exec")

    figures = {"4": 4, "1": 1, "2": 2, "1 of 5 hits": 1, "1 before": 1, "2 after": 2}
    for words, rows in (figures | {"See all 1": 1, "See all 2": 2}).items():
        assert rows_behind(cast.viewer, IMPACT, words) == rows, words
    idle_rules = cast.viewer.pages.get(f"{IMPACT}?list=idle").text
    assert idle.sentence in idle_rules
    assert "never matched anything real" in idle_rules
    assert rows_behind(cast.viewer, f"{IMPACT}?days=90", "5") == 5


def test_a_form_leads_back_to_no_other_site(cast, tree):
    hit = tree.catch(cast.teacher, tree.teach_through_agent(cast.teacher, banned_call("exec")))
    for page in "//example.com/", "https://example.com/", "/\\example.com", "/a\nb", "admin:index":
        form = {"verdict": "real", "next": page}
        answer = cast.teacher.pages.post(f"/p/shop/hits/{hit.pk}/", form)
        assert answer["Location"] == hit.gene.get_absolute_url()


def test_the_admins_system_evolution_hides_the_path_of_a_hit(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    tree.catch(cast.teacher, gene, path="payroll/layoffs.py")
    assert "layoffs" in cast.viewer.pages.get(f"{EVOLUTION}catches/").text
    staff_page = cast.staff.pages.get("/admin/genes/systemrecord/evolution/catches/").text
    assert gene.sentence in staff_page
    assert "layoffs" not in staff_page
