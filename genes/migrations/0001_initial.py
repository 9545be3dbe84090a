import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
            ],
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
            ],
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
            ],
            options={
                "verbose_name_plural": "duties",
            },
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
            ],
            options={
                "verbose_name_plural": "entries",
            },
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
            ],
            options={
                "ordering": ["number"],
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
            ],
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
            ],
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
            ],
            options={
                "verbose_name_plural": "rivalries",
            },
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
            ],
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
            ],
            options={
                "abstract": False,
            },
        ),
    ]
