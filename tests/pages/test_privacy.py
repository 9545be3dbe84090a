"""A marker is planted in every private place, and looked for wherever another person can see."""

import re
from contextlib import closing
from datetime import timedelta
from html import unescape
from urllib.parse import parse_qsl, urljoin, urlsplit

import time_machine
from django.contrib import admin
from django.urls import reverse
from django.utils import timezone

from genes.actions import agenda
from genes.models import Conversation, Gene
from genes.views.listings import LISTINGS
from genetree_site.api import api
from learning.jobs import enqueue
from learning.models import Approval
from tests.learning.pipeline.support import Service
from tests.support.cast import settle
from tests.support.tree import banned_call, new_id, text_rule

MARKER = re.compile(r"secretive_\w+", re.IGNORECASE)
# What changes a session, or shows nothing of a project.
NOT_FOLLOWED = ("/static/", "/login/", "/logout/", "/admin/logout/", "/api/", "/install")


def by_agent(tree, person, words, draft, **more):
    tree.say(person, words, "work")
    return tree.propose(person, draft, quote=words, conversation="work", **more)


def plant_markers(tree, person):
    """Returns the markers that its owner must be able to find again."""
    tree.say(person, "why does secretive_message fail?", "work")
    tree.say(person, "never use tabs in secretive_import", imported=True)
    tree.say(person, "remember: secretive_words is on a performance plan", "work")
    tree.say(person, "never call secretive_call in this repo", "work")
    incident = {"type": "command", "command": "deploy secretive_incident"}
    tree.say(person, "don't ever do that again, secretive_aside", "work", incident=incident)
    private_turn = {"reply": "secretive_reply", "diff": "+secretive_diff"}
    tree.turn(person, commands=["ls secretive_command"], written=["secretive_path"], **private_turn)
    files = {"CLAUDE.md": "- Always greet secretive_instructions by name."}
    tree.sync(person, {"type": "instructions", "id": new_id(), "files": files})
    line = {"file": "CLAUDE.local.md", "text": "Never mention secretive_line.", "personal": True}
    person.agent.post("rule-imports", {"lines": [line]})
    agenda.record_commitment(person.actor, tree.project, "work", "Write to secretive_commitment")

    team = by_agent(tree, person, "hm, secretive_quote broke it with exec?", banned_call("exec"))
    tree.press(tree.cast.teammate, team, "right")
    listing = {"kind": "guard", "sentence": "Never run ls.", "definition": {"commands": ["ls"]}}
    samples = {"violating": "ls", "compliant": "pwd"}
    listing |= {key: [{"type": "command", "command": text}] for key, text in samples.items()}
    tree.teach_through_agent(tree.cast.teammate, listing)
    own = {"audience": "personal"}
    guard = by_agent(tree, person, "hm, that call there?", banned_call("secretive_guard"), **own)
    tree.catch(person, guard, "secretive_excerpt", path="secretive_file.py", held=True)
    person.api.post(f"genes/{guard.pk}/revisions", {"text": "Because of secretive_edit."})
    person.agent.post(f"genes/{guard.pk}/disputes", {"reason": "It is secretive_dispute."})
    tree.say(person, f"pause {guard.label}", "work")
    duty = text_rule("Water secretive_duty.", "schedule") | {"cadence": "0 9 * * 1"}
    tree.answer(person, "accept", gene=by_agent(tree, person, "hm, that fern?", duty, **own))
    offer = duty | {"sentence": "Feed secretive_offer."}
    by_agent(tree, person, "hm, and the cat?", offer, **own)
    rival = text_rule("Calling exec is fine in secretive_rival.")
    by_agent(tree, person, "hm, exec is not so bad?", rival, replaces=[team.pk], **own)
    alike = text_rule("Keep commits small, says secretive_alike.")
    by_agent(tree, person, "hm, those commits?", alike, **own)
    tree.teach(tree.cast.teammate, "keep commits small")
    tree.teach(tree.cast.teammate, "the office is in Oslo")
    repeat = text_rule("The office is in Oslo.", "lesson")
    by_agent(tree, person, "hm, secretive_repeat knows where the office is?", repeat)
    found = "message import words call commitment quote guard excerpt edit duty offer rival alike"
    found += " command dispute line"
    return {f"secretive_{name}" for name in found.split()}


def shape(url):
    """Links of one shape show the same rows in another order, so one of each is followed."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    names = ("gene",) if "gene" in query else ("show", "list", "like")
    named = {name: query[name] for name in names if name in query}
    return parts.path, "generation" in query, *sorted(named.items())


def crawl(client, starts):
    waiting, seen = list(starts), set(map(shape, starts))
    while waiting:
        url = waiting.pop()
        answer = client.get(url, follow=True)
        text = answer.getvalue().decode(errors="replace")
        assert answer.status_code < 500, url
        yield url, text
        for link in re.findall(r'href="([^"#]+)"', text):
            link = urljoin(url, unescape(link))
            is_ours = link.startswith("/") and not link.startswith(NOT_FOLLOWED)
            if is_ours and shape(link) not in seen and "/admin/" not in link:
                seen.add(shape(link))
                waiting.append(link)


def pages_of(person):
    """All that links lead to, and the addresses of hidden things that a person could guess."""
    guesses = [f"/inbox/approvals/{pk}/" for pk in Approval.objects.values_list("pk", flat=True)]
    guesses += [f"/p/shop/conversations/{c.pk}/" for c in Conversation.objects.all()]
    for pk in Gene.objects.values_list("pk", flat=True):
        guesses += [f"/p/shop/genes/{pk}/", f"/p/shop/genes/{pk}/edit/", f"/p/shop/hits/?gene={pk}"]
    guesses += [f"/settings/system-evolution/{key}/" for key in LISTINGS]
    return crawl(person.pages, ["/", "/p/shop/generations/compare/?from=0", *guesses])


def admin_pages(staff):
    urls = [reverse("admin:tree", args=["shop"]), reverse("admin:system-evolution")]
    urls += [reverse("admin:evolution-rows", args=[key]) for key in LISTINGS]
    for model in admin.site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        rows = model._default_manager.values()
        suspects = [row for row in rows if model is Gene or MARKER.search(str(row))]
        urls += [listing, *(f"{listing}{row['id']}/change/" for row in suspects)]
    return ((url, staff.pages.get(url).text) for url in urls)


def api_answers(person):
    genes = list(Gene.objects.values_list("pk", flat=True))
    for path, methods in api.get_openapi_schema()["paths"].items():
        path = path.removeprefix("/api/v1").replace("{slug}", "shop")
        for pk in (genes if "{gene_id}" in path else [1]) if "get" in methods else ():
            url = re.sub(r"{\w+}", str(pk), path)
            for token in person.api, person.agent:
                yield url, token.get(url).getvalue().decode(errors="replace")


def agent_context(tree, person):
    """What their hooks are told, also when their words are like the hidden rules."""
    for words in "never call exec, and keep commits small", "from now on, water the fern weekly":
        event = {"type": "message", "id": new_id(), "conversation": "theirs", "text": words}
        for moment, events in ("start", []), ("prompt", [event]), ("prompt", []), ("end", []):
            yield moment, str(tree.sync(person, *events, conversation="theirs", moment=moment))


def markers_in(texts):
    return {(marker.lower(), where) for where, text in texts for marker in MARKER.findall(text)}


def test_nothing_private_reaches_any_other_role(cast, tree, settings, mailoutbox):
    with closing(Service()) as chat:
        settings.EMAIL_CONFIGURED, settings.NOTIFICATION_WEBHOOK = True, f"{chat.url}/hook"
        planted = plant_markers(tree, cast.teacher)
        with time_machine.travel(timezone.now() + timedelta(days=1)):
            for job in "start_digests", "start_upkeep", "start_comparisons":
                enqueue(job)
            settle()
        assert len(mailoutbox) >= 2
        leaks = markers_in([("mail", str(mail.message())) for mail in mailoutbox])
        leaks |= markers_in([("webhook", str(chat.bodies))])
        assert {marker for marker, _ in markers_in(pages_of(cast.teacher))} >= planted

        leaks |= markers_in(admin_pages(cast.staff))
        for person in cast.admin, cast.teammate, cast.viewer:
            leaks |= markers_in(agent_context(tree, person))
            leaks |= markers_in(pages_of(person)) | markers_in(api_answers(person))
    assert not leaks, "\n".join(map(str, sorted(leaks)))


def test_a_personal_gene_is_in_no_count_until_its_right_shares_it(cast, tree):
    tree.say(cast.teacher, "never call exec in this repo")
    gene = Gene.objects.get()
    tree.catch(cast.teacher, gene)
    nothing = {
        "/": "0 on trial",
        "/p/shop/": "Teach the first rule",
        "/p/shop/generations/": "No generation yet",
        "/p/shop/generations/compare/?from=0": "0 added",
        "/p/shop/hits/": "There are none",
        "/p/shop/impact/": "No rule is in force",
        "/settings/system-evolution/": "0 catches",
        "/settings/system-evolution/judgments/?question=one_gene": "There are none",
    }

    def empty_for(person):
        return {url for url, words in nothing.items() if words in person.pages.get(url).text}

    assert (empty_for(cast.teacher), empty_for(cast.admin)) == (set(), set(nothing))
    assert cast.admin.pages.get(gene.get_absolute_url()).status_code == 404
    for rows in "genes/gene", "genes/hit", "genes/generation", "learning/judgment":
        listed = cast.staff.pages.get(f"/admin/{rows}/").context["cl"].result_list
        assert [row for row in listed if "message" not in getattr(row, "subject", "")] == [], rows
    assert "Right also shares it" in cast.teacher.pages.get(gene.get_absolute_url()).text
    cast.teacher.pages.post(gene.get_absolute_url(), {"action": "right_for_me"})
    assert empty_for(cast.admin) == set(nothing)
    cast.teacher.pages.post(gene.get_absolute_url(), {"action": "right"})
    assert empty_for(cast.admin) == set()


def test_deleting_a_conversation_names_the_genes_that_stay(cast, tree):
    stays, goes = (
        tree.teach_through_agent(cast.teacher, banned_call(name), "work")
        for name in ("exec", "eval")
    )
    tree.press(cast.teammate, stays, "right")
    url = f"/p/shop/conversations/{Conversation.objects.get(key='work').pk}/"
    warning = cast.teacher.pages.get(url).text.partition('id="staying"')[2]
    assert (stays.sentence in warning, goes.sentence in warning) == (True, False)
    done = cast.teacher.pages.post(url, follow=True).text
    assert f"These genes stay, without your quotes: {stays.label}." in done
