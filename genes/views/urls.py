from django.urls import path
from django.views.decorators.http import require_GET
from django.views.generic import RedirectView

from genes.views import (
    agents,
    conversations,
    decisions,
    editing,
    evolution,
    following,
    generations,
    hits,
    impact,
    inbox,
    node,
    projects,
    rule_imports,
    skills,
    tree,
)

urlpatterns = [
    path("", projects.projects, name="projects"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/invitations/<int:invitation_id>/", decisions.answer_invitation, name="invitation"),
    path("inbox/suggestions/<int:message_id>/", decisions.answer_suggestion, name="suggestion"),
    path("inbox/decide/<slug:kind>/", decisions.decide_selected, name="decide"),
    path(
        "settings/",
        require_GET(RedirectView.as_view(pattern_name="system-evolution")),
        name="settings",
    ),
    path("settings/system-evolution/", evolution.system_evolution, name="system-evolution"),
    path(
        "settings/system-evolution/<slug:listing>/",
        evolution.system_evolution,
        name="evolution-rows",
    ),
    path("p/<slug:slug>/", tree.tree, name="tree"),
    path("p/<slug:slug>/rule-imports/", rule_imports.review, name="rule-imports"),
    path("p/<slug:slug>/teach/", tree.teach, name="teach"),
    path("p/<slug:slug>/genes/<int:gene_id>/", node.node, name="gene"),
    path("p/<slug:slug>/genes/<int:gene_id>/edit/", editing.edit, name="edit-gene"),
    path(
        "p/<slug:slug>/genes/<int:gene_id>/propose/",
        following.propose_elsewhere,
        name="propose-gene",
    ),
    path("p/<slug:slug>/genes/<int:gene_id>/switch/", following.switch, name="switch-gene"),
    path("p/<slug:slug>/exceptions/", impact.exceptions, name="exceptions"),
    path("p/<slug:slug>/impact/", impact.impact, name="impact"),
    path("p/<slug:slug>/hits/", hits.hits, name="hits"),
    path("p/<slug:slug>/hits/<int:hit_id>/", hits.hit, name="hit"),
    path("p/<slug:slug>/generations/", generations.history, name="generations"),
    path("p/<slug:slug>/generations/compare/", generations.compare, name="compare"),
    path("p/<slug:slug>/agents/", agents.agents, name="agents"),
    path("p/<slug:slug>/conversations/", conversations.conversations, name="conversations"),
    path(
        "p/<slug:slug>/conversations/<int:conversation_id>/",
        conversations.conversation,
        name="conversation",
    ),
    path("p/<slug:slug>/settings/following/", following.following, name="following"),
    path("p/<slug:slug>/settings/skills/", skills.skills, name="skills"),
    path("p/<slug:slug>/settings/duties/", agents.duties, name="duties"),
]
