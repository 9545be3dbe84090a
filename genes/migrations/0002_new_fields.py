from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def leave_room_for_counters(_: Any, editor: Any) -> None:
    """A turn can count toward every gene. In a full page, each would get a new row elsewhere."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE genes_gene SET (fillfactor = 40)")


class Migration(migrations.Migration):
    dependencies = [
        ("genes", "0001_initial"),
        ("learning", "0003_earlier_people"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RunPython(leave_room_for_counters, migrations.RunPython.noop),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField(blank=True, help_text="Empty once erased or expired.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FollowedHit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(blank=True, max_length=200)),
                ("path", models.CharField(blank=True, max_length=1000)),
                ("line", models.PositiveIntegerField(default=0)),
                ("excerpt", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fixed", "Fixed"),
                            ("left", "Left"),
                            ("disputed", "Disputed by the agent"),
                            ("allowed", "Allowed by the person"),
                        ],
                        max_length=8,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Following",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="GeneSet",
            fields=[
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("digest", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("genes", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportedLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "personal",
                    models.BooleanField(
                        help_text="It is from a private file, and only its person sees it."
                    ),
                ),
                (
                    "digest",
                    models.CharField(
                        help_text="Of its text, its paths and its audience.", max_length=64
                    ),
                ),
                ("text", models.TextField()),
                ("paths", models.JSONField(blank=True, default=list)),
                (
                    "files",
                    models.JSONField(
                        blank=True, default=list, help_text="Empty once it has left them all."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Being read"),
                            ("waiting", "Waits for a choice"),
                            ("chosen", "Chosen"),
                            ("left_out", "Left out"),
                        ],
                        default="reading",
                        max_length=10,
                    ),
                ),
                (
                    "is_instruction",
                    models.BooleanField(default=False, help_text="If not, it only describes."),
                ),
                (
                    "drafts",
                    models.JSONField(
                        blank=True, default=list, help_text="The genes that it would become."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("commits", models.PositiveIntegerField(default=0)),
                ("stopped_commits", models.PositiveIntegerField(default=0)),
                ("hits", models.JSONField(blank=True, default=list)),
                ("commands", models.PositiveIntegerField(default=0)),
                (
                    "stopped_commands",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Each is a turn and a place in it, never the words.",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("number", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("verifying", "Verifying"),
                            ("waiting", "Waits for an admin's approval"),
                            (
                                "staged",
                                "Staged: this project's mode lets no new rule reach an agent",
                            ),
                            ("current", "Current"),
                            ("replaced", "Replaced"),
                            ("undone", "Undone"),
                            ("withdrawn", "Withdrawn"),
                            ("did_not_pass", "Did not pass"),
                        ],
                        default="verifying",
                        max_length=12,
                    ),
                ),
                (
                    "detail",
                    models.TextField(blank=True, help_text="Why it did not come into force."),
                ),
                (
                    "words",
                    models.JSONField(
                        blank=True, help_text="Null while current, or if erased.", null=True
                    ),
                ),
                (
                    "authority",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("signed_in", "A signed-in person"),
                            ("person", "A person's token, or their agent on their words"),
                            ("agent", "An agent by itself"),
                        ],
                        max_length=10,
                    ),
                ),
                ("quote", models.TextField(blank=True, help_text="Only its person sees it.")),
                (
                    "erased",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("expired", "Expired"),
                            ("edited", "Edited"),
                            ("deleted", "Deleted"),
                        ],
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RuleException",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("allow", "Allowed a hit"),
                            ("pause", "Paused"),
                            ("resume", "Resumed"),
                            ("exempt_file", "Exempted a file"),
                            ("exempt_line", "Exempted a line"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "until",
                    models.DateTimeField(blank=True, help_text="When a pause ends.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SwitchedOff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name_plural": "switched-off genes",
            },
        ),
        migrations.RemoveConstraint(
            model_name="instructions",
            name="one_set_of_instructions",
        ),
        migrations.AddField(
            model_name="entry",
            name="except_for",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="entry",
            name="only_for",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="entry",
            name="revision",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="gene",
            name="clearance",
            field=models.CharField(
                blank=True,
                choices=[
                    ("awaited", "It began to wait for an admin, and no change of mode lifts that"),
                    ("automatic", "The project's mode activated it"),
                    ("approved", "An admin approved it"),
                ],
                help_text="Whether it may reach everyone.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="demoted_at",
            field=models.DateTimeField(
                blank=True,
                help_text="Since then, its hits are handed over once judged real.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="earned_by",
            field=models.CharField(
                blank=True,
                choices=[
                    ("repository", "It found nothing in the existing files"),
                    ("trial", "Its trial"),
                    ("right", "Someone said that it is right"),
                    ("approval", "An admin approved it"),
                    ("acceptance", "Its schedule was accepted"),
                ],
                help_text="How it earned activation.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="everywhere",
            field=models.BooleanField(
                default=False, help_text="It is personal, and holds in all of its owner's projects."
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="hardened_at",
            field=models.DateTimeField(
                blank=True, help_text="When a guard was tried for this text rule.", null=True
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="in_backlog",
            field=models.BooleanField(
                default=False,
                help_text="The fallback wrote it as text, and no agent has read it yet.",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="locked",
            field=models.BooleanField(
                default=False,
                help_text="Nobody allows a hit or pauses it, and only an admin changes it.",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="look_alikes",
            field=models.ManyToManyField(blank=True, to="genes.gene"),
        ),
        migrations.AddField(
            model_name="gene",
            name="named_relations",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="What its author says that it repeats or replaces, by id.",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="owner",
            field=models.ForeignKey(
                blank=True,
                help_text="Whose personal gene it is. A team's gene has no owner.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="revision",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="gene",
            name="verified_at",
            field=models.DateTimeField(
                blank=True, help_text="When it passed the first three gates.", null=True
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("fixed", "Fixed"),
                    ("left", "Left"),
                    ("disputed", "Disputed by the agent"),
                    ("allowed", "Allowed by the person"),
                ],
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="reaction",
            field=models.CharField(
                blank=True,
                choices=[
                    ("accepted", "Went on"),
                    ("elsewhere", "Went on in another conversation"),
                    ("objected", "Objected"),
                ],
                help_text="The person's message after a fix.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="instructions",
            name="checkout",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="instructions",
            name="file",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.AddField(
            model_name="message",
            name="invited",
            field=models.BooleanField(default=False, help_text="A reader is asked to look at it."),
        ),
        migrations.AddField(
            model_name="message",
            name="marked",
            field=models.BooleanField(
                default=False, help_text="Its author says that it is a rule."
            ),
        ),
        migrations.AddField(
            model_name="rivalry",
            name="by_person",
            field=models.BooleanField(
                default=True,
                help_text="A person's words ask for it, and not only an agent's reading.",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="shared",
            field=models.BooleanField(default=False, help_text="Teammates may see the quote."),
        ),
        migrations.AddField(
            model_name="turn",
            name="omissions",
            field=models.PositiveIntegerField(default=0, help_text="Rules that found no room."),
        ),
        migrations.AddField(
            model_name="turn",
            name="written",
            field=models.JSONField(blank=True, default=list, help_text="The paths that it wrote."),
        ),
        migrations.AddField(
            model_name="wording",
            name="ends_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="wording",
            name="paths",
            field=models.JSONField(
                blank=True, default=list, help_text="What a text rule is about."
            ),
        ),
        migrations.AlterField(
            model_name="gene",
            name="alarms_since",
            field=models.DateTimeField(
                default=django.utils.timezone.now,
                help_text="Earlier false alarms were settled by an edit or a person.",
            ),
        ),
        migrations.AlterField(
            model_name="gene",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("invalid", "Its structure is not valid"),
                    ("samples", "It gets its own samples wrong"),
                    ("incident", "It misses the action that was corrected"),
                    ("off_target", "It does not address what was said"),
                    ("not_one", "It holds more than one requirement"),
                    ("conflict", "It conflicts with a rule in force"),
                    ("untrue", "Its sentence does not say what it does"),
                    ("tree_full", "The project has as many genes as it can hold"),
                    ("fault", "GeneTree could not verify it"),
                    ("denied", "An admin denied it"),
                    ("declined", "The schedule was declined"),
                    ("kept_old", "The old rule was kept"),
                    ("overturned", "Its teacher said the opposite"),
                    ("stopped", "Someone stopped using it"),
                    ("lesson_gone", "The rule that it came from was withdrawn or rewritten"),
                    ("skill_disabled", "Its skill was disabled"),
                    ("duplicate", "It repeats another rule"),
                    ("replaced", "It was replaced"),
                    ("teacher_left", "Its teacher left the project"),
                    ("erased", "Its words were edited or deleted"),
                    ("expired", "Its end date passed"),
                    ("undone", "Its teacher took it back"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="gene",
            name="counting_since",
            field=models.DateTimeField(
                default=django.utils.timezone.now,
                help_text="Its last demotion that still stands, or its beginning.",
            ),
        ),
        migrations.AlterField(
            model_name="gene",
            name="origin",
            field=models.CharField(
                choices=[
                    ("person", "A person's words"),
                    ("import", "A line of a rule file"),
                    ("agent", "Written by an agent"),
                    ("hardening", "A text rule that kept being broken"),
                    ("periodic", "Periodic comparison"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="gene",
            name="waiting",
            field=models.CharField(
                blank=True,
                choices=[
                    ("staged", "Staged: this project's mode lets no new gene reach an agent"),
                    ("approval", "Waits for an admin's approval"),
                    ("rival", "Waits for an answer on the rule that it contradicts"),
                    (
                        "team_rule",
                        "Personal, and cannot overrule the team's rule that it contradicts",
                    ),
                    ("acceptance", "Waits for its schedule to be accepted"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="invitation",
            name="cause",
            field=models.CharField(
                blank=True,
                choices=[
                    ("skill_unused", "has not been loaded for 30 days"),
                    ("skill_merge", "covers the same ground as another skill"),
                    ("found_nothing", "has run 30 times or more and found nothing"),
                    ("never_ran", "has never run, and every check-tool slot is taken"),
                    ("no_effect", "seems to have no effect"),
                    ("never_followed", "was relevant 8 times or more and never followed"),
                    ("more_corrections", "was followed by more corrections in a duty"),
                    ("stop_requested", "is a rule that someone asked to stop using"),
                    ("left_its_file", "is no longer in the rule file that it came from"),
                    ("lesson_gone", "came from a rule that was withdrawn or rewritten"),
                    ("opposes_followed", "contradicts a rule that this project follows"),
                    ("disputed", "keeps being disputed or allowed, so it may need an edit"),
                    ("false_alarms", "raised 3 false alarms among its last 10 judged hits"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="explicit",
            field=models.BooleanField(
                default=False, help_text="It was said to the team, as a rule."
            ),
        ),
        migrations.AlterField(
            model_name="rivalry",
            name="relation",
            field=models.CharField(
                choices=[
                    ("opposite", "says the opposite of"),
                    ("narrows", "narrows"),
                    ("rewrite", "rewrites"),
                    ("includes", "includes"),
                    ("doubtful", "may repeat or contradict"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "id"], name="messages_in_order"),
        ),
        migrations.AlterField(
            model_name="message",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="genes.conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["conversation", "id"], name="turns_in_order"),
        ),
        migrations.AlterField(
            model_name="turn",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="turns",
                to="genes.conversation",
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("outcome", "fixed")),
                fields=["project", "reaction"],
                name="fixed",
            ),
        ),
        migrations.AddConstraint(
            model_name="instructions",
            constraint=models.UniqueConstraint(
                fields=("project", "person", "checkout", "file"), name="one_instruction_file"
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.message",
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="followedhit",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="followedhit",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="followedhit",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="genes.turn"
            ),
        ),
        migrations.AddField(
            model_name="following",
            name="origin",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="followers",
                to="learning.project",
            ),
        ),
        migrations.AddField(
            model_name="following",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="geneset",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="checks_run",
            field=models.ForeignKey(
                blank=True,
                help_text="The checks whose trigger matched.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                db_constraint=False,
                db_index=False,
                related_name="+",
                to="genes.geneset",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="checks_unread",
            field=models.ForeignKey(
                blank=True,
                help_text="The checks that could not read a file.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                db_constraint=False,
                db_index=False,
                related_name="+",
                to="genes.geneset",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="in_context",
            field=models.ForeignKey(
                blank=True,
                help_text="What its conversation had been told by then.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                db_constraint=False,
                db_index=False,
                related_name="+",
                to="genes.geneset",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="told",
            field=models.ForeignKey(
                blank=True,
                help_text="What was told in this turn.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                db_constraint=False,
                db_index=False,
                related_name="+",
                to="genes.geneset",
            ),
        ),
        migrations.AddField(
            model_name="importedline",
            name="genes",
            field=models.ManyToManyField(
                blank=True, related_name="imported_lines", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="importedline",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="importedline",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="replay",
            name="gene",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="replay", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="replay",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="revisions",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.message",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="person",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="ruleexception",
            name="gene",
            field=models.ForeignKey(
                blank=True,
                help_text="Null for all.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="ruleexception",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="ruleexception",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="ruleexception",
            name="revision",
            field=models.ForeignKey(
                blank=True,
                help_text="The edit that exempts.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.revision",
            ),
        ),
        migrations.AddField(
            model_name="switchedoff",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="switchedoff",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddConstraint(
            model_name="followedhit",
            constraint=models.UniqueConstraint(fields=("turn", "key"), name="one_followed_hit"),
        ),
        migrations.AddConstraint(
            model_name="following",
            constraint=models.UniqueConstraint(fields=("project", "origin"), name="one_following"),
        ),
        migrations.AddConstraint(
            model_name="following",
            constraint=models.CheckConstraint(
                condition=models.Q(("project", models.F("origin")), _negated=True),
                name="follows_another",
            ),
        ),
        migrations.AddConstraint(
            model_name="importedline",
            constraint=models.UniqueConstraint(
                fields=("project", "digest"), name="one_imported_line"
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("gene", "number"), name="one_revision"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "current")),
                fields=("gene",),
                name="one_current_revision",
            ),
        ),
        migrations.AddIndex(
            model_name="ruleexception",
            index=models.Index(
                fields=["project", "person", "created_at"], name="genes_rulee_project_1b2873_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="switchedoff",
            constraint=models.UniqueConstraint(fields=("project", "gene"), name="one_switch"),
        ),
        migrations.CreateModel(
            name="FollowingChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "generation",
                    models.PositiveIntegerField(help_text="The first in which it holds."),
                ),
                ("on", models.BooleanField()),
                (
                    "gene",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="genes.gene",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="learning.project",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
