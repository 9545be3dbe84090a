"""What a reader is shown of a message, and the note that invites the agent to be that reader."""

from collections.abc import Collection
from dataclasses import replace
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import User

from genes.authoring.base import Context, KnownRule
from genes.language.comparison import nearest
from genes.language.origin import MARK
from genes.models import Conversation, Gene, Message, Source, Turn
from genes.queries.following import genes_from_elsewhere
from learning.models import Project

RULES_SHOWN = 6
ACTIONS_SHOWN = 5
LINE_CHARACTERS = 200
INVITATION = f"""\
{MARK} The person's last message may set, change or lift a standing rule. You decide.
- If it sets a rule for how you work that they would want kept in FUTURE conversations in this \
project, call propose_gene (genetree MCP server) once for each requirement: a sentence that makes \
sense on its own, their exact words as the quote, and a guard if a program can check it.
- If it changes or lifts a rule that is in force, call revise_gene or withdraw_gene.
- Most messages do neither. A task, a question, a bug report, a requirement of the feature at hand \
or a limit for this task only ("no code yet") is no rule: then ignore this note and do not mention \
it. A wrong rule is worse than a missed one."""


def rules_of(project: Project, person: User) -> dict[int, KnownRule]:
    """Those in force for the person, and those that they taught and that still wait."""
    taught = set(
        Source.objects.filter(project=project, person=person, teaches=True).values_list(
            "gene", flat=True
        )
    )
    live = (
        Gene.objects.live()
        .visible_to(person)
        .filter(project=project)
        .select_related("wording", "entry")
    )
    others = genes_from_elsewhere(project, person).values_list("pk", "kind", "wording__sentence")
    return {row[0]: KnownRule(*row) for row in others.order_by("pk")} | {
        gene.pk: KnownRule(gene.pk, gene.kind, gene.sentence)
        for gene in live.order_by("pk").only("kind", "state", "wording__sentence", "entry")
        if gene.pk in taught or gene.reaches(person.pk)
    }


def nearest_of(
    text: str, rules: Collection[KnownRule], count: int = RULES_SHOWN
) -> list[KnownRule]:
    listed = list(rules)
    return [listed[index] for index in nearest(text, [rule.sentence for rule in listed], count)]


def turn_before(message: Message) -> Turn | None:
    earlier = Turn.objects.filter(
        conversation=message.conversation_id, created_at__lte=message.created_at
    )
    return earlier.exclude(message=message).order_by("pk").last()


def words_of(message: Message) -> Context:
    """All that the fallback reads."""
    now = message.said_at.astimezone(ZoneInfo(message.time_zone))
    return Context(message.text, now, message.marked, incident=message.incident)


def context_of(message: Message) -> Context:
    turn = turn_before(message)
    actions = (
        [*(f"wrote {path}" for path in turn.written), *(f"ran {line}" for line in turn.commands)]
        if turn
        else []
    )
    rules = rules_of(message.project, message.person)
    # "That rule" is most often the one that has just been in the way.
    hit = (
        [rules[gene] for gene in turn.hits.values_list("gene", flat=True) if gene in rules]
        if turn
        else []
    )
    alike = nearest_of("\n".join([message.text, *actions[-1:]]), rules.values())
    newest = list(rules.values())[::-1]
    return replace(
        words_of(message),
        nearest_rules=list(dict.fromkeys([*hit, *alike, *newest]))[:RULES_SHOWN],
        last_actions=[action[:LINE_CHARACTERS] for action in actions[-ACTIONS_SHOWN:]],
        last_reply=turn.reply if turn else "",
    )


def invitation_for(conversation: Conversation) -> str:
    """Empty unless the last message may be a rule that no reader has dealt with."""
    message = conversation.messages.order_by("pk").last()
    if settings.AUTHOR_MODEL or message is None or not message.invited or message.erased:
        return ""
    made = list(Gene.objects.filter(sources__message=message, sources__gave_words=True))
    if any(gene.origin == Gene.Origin.AGENT for gene in made):
        return ""
    context = context_of(message)
    drafted = [KnownRule(gene.pk, gene.kind, gene.sentence) for gene in made if not gene.ended]
    others = [rule for rule in context.nearest_rules if rule not in drafted]
    sections = {
        "A program drafted this. Your version replaces it; withdraw it if no rule was meant:": map(
            _line, drafted
        ),
        "Nearest rules. Name any that a new one repeats, narrows or replaces:": map(_line, others),
        "Your last actions:": (f"- {' '.join(action.split())}" for action in context.last_actions),
    }
    listed = [
        "\n".join([title, *lines]) for title, found in sections.items() if (lines := list(found))
    ]
    return "\n".join([INVITATION, f"Today is {context.now:%A %Y-%m-%d}.", *listed])


def _line(rule: KnownRule) -> str:
    return f"- G{rule.id} ({rule.kind}): {rule.sentence[:LINE_CHARACTERS]}"
