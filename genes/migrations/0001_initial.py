import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("learning", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tree",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="learning.project",
                    ),
                ),
                ("generation", models.PositiveIntegerField(default=0)),
                (
                    "edition",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="Changes whenever clients must fetch their view again.",
                    ),
                ),
                (
                    "erasures",
                    models.PositiveIntegerField(
                        default=0, help_text="When it changes, clients drop their older views too."
                    ),
                ),
                ("last_compared_turn", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=200)),
                ("host", models.CharField(blank=True, max_length=40)),
                ("last_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "deleted",
                    models.BooleanField(
                        default=False,
                        help_text="Its words are gone. The row stays so that repeats add nothing.",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("verifying", "Verifying"),
                            ("on_trial", "On trial"),
                            ("active", "Active"),
                            ("retired", "Retired"),
                            ("did_not_pass", "Did not pass"),
                        ],
                        max_length=12,
                    ),
                ),
                ("everyone", models.BooleanField()),
                (
                    "people",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="Whom it reaches or, if it is for everyone, spares.",
                    ),
                ),
                ("held", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entries",
            },
        ),
        migrations.CreateModel(
            name="Gene",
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
                            ("guard", "Guard"),
                            ("tool", "Check tool"),
                            ("skill", "Skill rule"),
                            ("schedule", "Schedule"),
                            ("lesson", "Lesson"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("person", "A person's words"),
                            ("agent", "Written by an agent"),
                            ("hardening", "A text rule that kept being broken"),
                            ("periodic", "Periodic comparison"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("verifying", "Verifying"),
                            ("on_trial", "On trial"),
                            ("active", "Active"),
                            ("retired", "Retired"),
                            ("did_not_pass", "Did not pass"),
                        ],
                        default="proposed",
                        max_length=12,
                    ),
                ),
                (
                    "waiting",
                    models.CharField(
                        blank=True,
                        choices=[
                            (
                                "staged",
                                "Staged: this project's mode lets no new gene reach an agent",
                            ),
                            ("approval", "Waits for an admin's approval"),
                            ("rival", "Waits for an answer on the rule that it contradicts"),
                            ("acceptance", "Waits for its schedule to be accepted"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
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
                            (
                                "lesson_gone",
                                "The rule that it came from was withdrawn or rewritten",
                            ),
                            ("skill_disabled", "Its skill was disabled"),
                            ("duplicate", "It repeats another rule"),
                            ("replaced", "It was replaced"),
                            ("erased", "Its words were edited or deleted"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                ("tool_slot", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "compared_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Last compared with other rules; set by the second gate.",
                        null=True,
                    ),
                ),
                (
                    "verified",
                    models.BooleanField(
                        default=False, help_text="It passed the first three gates."
                    ),
                ),
                (
                    "earned",
                    models.BooleanField(default=False, help_text="It has earned activation."),
                ),
                (
                    "needs_approval",
                    models.BooleanField(
                        default=False,
                        help_text="It began to wait for an admin; no change of mode lifts that.",
                    ),
                ),
                ("approved", models.BooleanField(default=False)),
                ("for_everyone", models.BooleanField(default=False)),
                (
                    "held",
                    models.BooleanField(
                        default=False, help_text="Hits are handed over once judged real."
                    ),
                ),
                ("level", models.PositiveSmallIntegerField(default=0)),
                ("counting_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("sets_counted", models.PositiveIntegerField(default=0)),
                ("alarms_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("deliveries", models.PositiveIntegerField(default=0)),
                ("omissions", models.PositiveIntegerField(default=0)),
                ("runs", models.PositiveIntegerField(default=0)),
                ("unchecked_runs", models.PositiveIntegerField(default=0)),
                (
                    "derived_from",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="derived",
                        to="genes.gene",
                    ),
                ),
                (
                    "entry",
                    models.OneToOneField(
                        blank=True,
                        help_text="Whom it reaches in the newest generation.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="genes.entry",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        help_text="What it hangs under in the tree: the older gene that it replaced or repeated.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="children",
                        to="genes.gene",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "said_right",
                    models.ManyToManyField(
                        blank=True, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GateResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("number", models.PositiveSmallIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("passed", "Passed"),
                            ("unsure", "Left to the trial"),
                            ("failed", "Failed"),
                            ("not_run", "Did not run"),
                        ],
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gates",
                        to="genes.gene",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.AddField(
            model_name="entry",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="genes.gene"
            ),
        ),
        migrations.CreateModel(
            name="Duty",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cadence", models.CharField(max_length=100)),
                ("time_zone", models.CharField(max_length=64)),
                ("next_due_at", models.DateTimeField(db_index=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "gene",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="duty",
                        to="genes.gene",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "duties",
            },
        ),
        migrations.CreateModel(
            name="Generation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("number", models.PositiveIntegerField()),
                ("reason", models.CharField(max_length=200)),
                (
                    "person",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="generation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="genes.generation",
            ),
        ),
        migrations.CreateModel(
            name="Instructions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("rules", models.JSONField(default=list)),
                ("restated_genes", models.JSONField(default=list)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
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
                "verbose_name_plural": "instructions",
            },
        ),
        migrations.CreateModel(
            name="Invitation",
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
                            ("replace", "Replace"),
                            ("retire", "Retire"),
                            ("fix", "Fix"),
                            ("schedule", "Schedule"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("skill_unused", "has not been loaded for 30 days"),
                            ("skill_merge", "covers the same ground as another skill"),
                            ("found_nothing", "has run 30 times or more and found nothing"),
                            ("never_ran", "has never run, and every check-tool slot is taken"),
                            ("no_effect", "seems to have no effect"),
                            ("never_followed", "was relevant 8 times or more and never followed"),
                            ("more_corrections", "was followed by more corrections in a duty"),
                            ("stop_requested", "is approved, but someone asked to stop using it"),
                            ("lesson_gone", "came from a rule that was withdrawn or rewritten"),
                            ("false_alarms", "raised 3 false alarms among its last 10 judged hits"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "topic",
                    models.CharField(
                        help_text="Names the question, which is asked once.", max_length=100
                    ),
                ),
                ("problems", models.PositiveIntegerField(default=0)),
                ("files", models.PositiveIntegerField(default=0)),
                ("for_admins", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("answered", "Answered"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("answer", models.CharField(blank=True, max_length=20)),
                (
                    "asked_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="genes.gene",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "recipients",
                    models.ManyToManyField(
                        blank=True, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=240)),
                ("text", models.TextField(blank=True)),
                ("incident", models.JSONField(blank=True, null=True)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("explicit", models.BooleanField(default=False)),
                ("imported", models.BooleanField(default=False)),
                (
                    "probable",
                    models.BooleanField(
                        default=False,
                        help_text="It looks like a rule, so the prompt hook waits for the outcome.",
                    ),
                ),
                ("said_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("read", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("suggested", "Suggested"),
                            ("learned", "Learned"),
                        ],
                        default="none",
                        max_length=10,
                    ),
                ),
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
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="genes.conversation",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AgendaItem",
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
                        choices=[("duty", "Duty"), ("fix", "Fix"), ("commitment", "Commitment")],
                        max_length=10,
                    ),
                ),
                ("commitment", models.TextField(blank=True)),
                ("done_at", models.DateTimeField(blank=True, null=True)),
                (
                    "person",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.conversation",
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agenda_items",
                        to="genes.gene",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("remark", models.CharField(blank=True, max_length=300)),
                ("told_at", models.DateTimeField(blank=True, null=True)),
                (
                    "gene",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.gene",
                    ),
                ),
                (
                    "invitation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.invitation",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "suggestion",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.message",
                    ),
                ),
                (
                    "told_in",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="genes.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=200)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rivalry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "relation",
                    models.CharField(
                        choices=[
                            ("opposite", "says the opposite of"),
                            ("rewrite", "rewrites"),
                            ("includes", "includes"),
                            ("doubtful", "may repeat or contradict"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "granted",
                    models.BooleanField(
                        default=False, help_text="Someone entitled to chose the new one."
                    ),
                ),
                ("open", models.BooleanField(default=True)),
                (
                    "challenger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="challenges",
                        to="genes.gene",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "rival",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="challenged_by",
                        to="genes.gene",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "rivalries",
            },
        ),
        migrations.AddField(
            model_name="invitation",
            name="rivalry",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.rivalry",
            ),
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("number", models.PositiveIntegerField()),
                ("title", models.CharField(max_length=64)),
                ("description", models.CharField(max_length=1024)),
                ("files", models.JSONField(blank=True, default=dict)),
                ("source_hash", models.CharField(blank=True, max_length=64)),
                ("enabled", models.BooleanField(default=True)),
                ("last_loaded_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="invitation",
            name="merge_into",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="genes.skill",
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="skill",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to="genes.skill"
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="skill",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="genes",
                to="genes.skill",
            ),
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("quote", models.TextField(blank=True)),
                ("incident", models.JSONField(blank=True, null=True)),
                ("said_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "teaches",
                    models.BooleanField(
                        default=True, help_text="Its person is one of the teachers."
                    ),
                ),
                (
                    "gave_words",
                    models.BooleanField(default=True, help_text="The gene was worded from it."),
                ),
                (
                    "repeat",
                    models.BooleanField(
                        default=False,
                        help_text="It was said again although the gene already reached its person.",
                    ),
                ),
                ("reminded", models.BooleanField(default=False)),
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
                (
                    "conversation",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.conversation",
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="genes.gene",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="genes.message",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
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
        migrations.CreateModel(
            name="SystemRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "origin",
                    models.CharField(
                        choices=[("host", "Host"), ("tool", "Tool"), ("genetree", "GeneTree")],
                        max_length=10,
                    ),
                ),
                ("summary", models.CharField(max_length=500)),
                ("count", models.PositiveIntegerField(default=1)),
                ("last_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("conversations", models.ManyToManyField(blank=True, to="genes.conversation")),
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
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=200)),
                ("generation", models.PositiveIntegerField(blank=True, null=True)),
                ("delivered", models.JSONField(blank=True, default=list)),
                ("omitted", models.JSONField(blank=True, default=list)),
                ("ran", models.JSONField(blank=True, default=list)),
                ("unchecked", models.JSONField(blank=True, default=list)),
                ("reply", models.TextField(blank=True)),
                ("diff", models.TextField(blank=True)),
                ("commands", models.JSONField(blank=True, default=list)),
                (
                    "corrected",
                    models.BooleanField(default=False, help_text="The next message corrected it."),
                ),
                (
                    "concluded",
                    models.BooleanField(
                        default=False, help_text="Its reply was searched for a lesson."
                    ),
                ),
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
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="genes.conversation",
                    ),
                ),
                (
                    "duty",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="turns",
                        to="genes.duty",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="genes.message",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "relevant",
                    models.CharField(
                        choices=[("yes", "Yes"), ("no", "No"), ("unsure", "Unsure")], max_length=6
                    ),
                ),
                (
                    "followed",
                    models.CharField(
                        choices=[("yes", "Yes"), ("no", "No"), ("unsure", "Unsure")], max_length=6
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="genes.gene",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="genes.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Hit",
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
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("real", "Real"),
                            ("false", "False alarm"),
                            ("unsure", "Not confirmed"),
                        ],
                        max_length=6,
                    ),
                ),
                (
                    "gene",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="genes.gene",
                    ),
                ),
                (
                    "held_for",
                    models.ForeignKey(
                        blank=True,
                        help_text="Whose agent is told of it once it is judged real.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "judged_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="learning.project"
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="genes.turn",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sentence", models.TextField()),
                ("text", models.TextField(blank=True)),
                ("definition", models.JSONField(blank=True, null=True)),
                ("violating", models.JSONField(blank=True, default=list)),
                ("compliant", models.JSONField(blank=True, default=list)),
                ("cadence", models.CharField(blank=True, max_length=100)),
                (
                    "gene",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wording",
                        to="genes.gene",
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
        migrations.CreateModel(
            name="Checkout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=200)),
                ("host", models.CharField(max_length=40)),
                ("generation", models.PositiveIntegerField(blank=True, null=True)),
                ("last_event_at", models.DateTimeField(blank=True, null=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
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
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "person", "key", "host"), name="one_checkout"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                fields=["person", "project", "-last_at"], name="genes_conve_person__3f1fe5_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(
                fields=("project", "person", "key"), name="one_conversation"
            ),
        ),
        migrations.AddConstraint(
            model_name="gateresult",
            constraint=models.UniqueConstraint(fields=("gene", "number"), name="one_result_a_gate"),
        ),
        migrations.AddConstraint(
            model_name="generation",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_generation"),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(fields=("generation", "gene"), name="one_entry"),
        ),
        migrations.AddConstraint(
            model_name="instructions",
            constraint=models.UniqueConstraint(
                fields=("project", "person"), name="one_set_of_instructions"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                fields=["project", "created_at"], name="genes_messa_project_a2cda8_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("outcome", "suggested")),
                fields=["person", "project"],
                name="suggestions",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("probable", True)),
                fields=["person", "said_at"],
                name="probable",
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                fields=("project", "person", "key"), name="one_message"
            ),
        ),
        migrations.AddConstraint(
            model_name="agendaitem",
            constraint=models.UniqueConstraint(
                condition=models.Q(("done_at", None)), fields=("gene",), name="one_open_item_a_gene"
            ),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("told_at", None)), fields=["project", "person"], name="untold"
            ),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(
                fields=("project", "person", "key"), name="one_receipt"
            ),
        ),
        migrations.AddConstraint(
            model_name="rivalry",
            constraint=models.UniqueConstraint(fields=("challenger", "rival"), name="one_rivalry"),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_skill"),
        ),
        migrations.AddIndex(
            model_name="invitation",
            index=models.Index(fields=["state", "project"], name="genes_invit_state_21adc4_idx"),
        ),
        migrations.AddConstraint(
            model_name="invitation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "withdrawn"), _negated=True),
                fields=("project", "topic"),
                name="asked_once",
            ),
        ),
        migrations.AddIndex(
            model_name="gene",
            index=models.Index(fields=["project", "state"], name="genes_gene_project_e32a24_idx"),
        ),
        migrations.AddIndex(
            model_name="gene",
            index=models.Index(fields=["state", "cause"], name="genes_gene_state_34d6f7_idx"),
        ),
        migrations.AddConstraint(
            model_name="gene",
            constraint=models.CheckConstraint(
                condition=models.Q(("level__lte", 5)), name="level_in_range"
            ),
        ),
        migrations.AddConstraint(
            model_name="gene",
            constraint=models.CheckConstraint(
                condition=models.Q(("tool_slot__range", (1, 8))), name="slot_in_range"
            ),
        ),
        migrations.AddConstraint(
            model_name="gene",
            constraint=models.UniqueConstraint(
                fields=("project", "tool_slot"), name="one_tool_a_slot"
            ),
        ),
        migrations.AddConstraint(
            model_name="gene",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("kind", "tool"),
                    ("state__in", ["on_trial", "active"]),
                    ("tool_slot", None),
                    _negated=True,
                ),
                name="tool_in_force_has_slot",
            ),
        ),
        migrations.AddConstraint(
            model_name="gene",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("cause", ""), ("state__in", ["retired", "did_not_pass"]), _negated=True
                ),
                name="end_keeps_its_cause",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                fields=["project", "created_at"], name="genes_turn_project_c885d5_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(fields=("conversation", "key"), name="one_turn"),
        ),
        migrations.AddConstraint(
            model_name="observation",
            constraint=models.UniqueConstraint(fields=("turn", "gene"), name="one_observation"),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                condition=models.Q(("held_for__isnull", False)),
                fields=["held_for", "project"],
                name="held",
            ),
        ),
        migrations.AddIndex(
            model_name="hit",
            index=models.Index(
                fields=["project", "created_at"], name="genes_hit_project_73140e_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="hit",
            constraint=models.UniqueConstraint(
                condition=models.Q(("turn__isnull", False)), fields=("turn", "key"), name="one_hit"
            ),
        ),
    ]
