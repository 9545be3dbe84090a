import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("genes", "0001_initial"),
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
        migrations.AddField(
            model_name="agendaitem",
            name="person",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="agendaitem",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="checkout",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="checkout",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="agendaitem",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="duty",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="gateresult",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="derived_from",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="derived",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="entry",
            field=models.OneToOneField(
                blank=True,
                help_text="Whom it reaches in the newest generation.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="genes.entry",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="parent",
            field=models.ForeignKey(
                blank=True,
                help_text="What it hangs under in the tree: the older gene that it replaced or repeated.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="children",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="said_right",
            field=models.ManyToManyField(blank=True, related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="gateresult",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="gates", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="entry",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="entries", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="duty",
            name="gene",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="duty", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="agendaitem",
            name="gene",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="agenda_items",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="generation",
            name="person",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="generation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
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
        migrations.AddField(
            model_name="hit",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="hits", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="held_for",
            field=models.ForeignKey(
                blank=True,
                help_text="Whose agent is told of it once it is judged real.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="judged_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="instructions",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="instructions",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="asked_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="gene",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="invitations",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="invitation",
            name="recipients",
            field=models.ManyToManyField(blank=True, related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="message",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="message",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="agendaitem",
            name="message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.message",
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="gene",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="invitation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.invitation",
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="suggestion",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.message",
            ),
        ),
        migrations.AddField(
            model_name="notice",
            name="told_in",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="observations",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="rivalry",
            name="challenger",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="challenges",
                to="genes.gene",
            ),
        ),
        migrations.AddField(
            model_name="rivalry",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="rivalry",
            name="rival",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="challenged_by",
                to="genes.gene",
            ),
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
        migrations.AddField(
            model_name="skill",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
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
        migrations.AddField(
            model_name="source",
            name="conversation",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="genes.conversation",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="gene",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="genes.gene"
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sources",
                to="genes.message",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
        ),
        migrations.AddField(
            model_name="systemrecord",
            name="conversations",
            field=models.ManyToManyField(blank=True, to="genes.conversation"),
        ),
        migrations.AddField(
            model_name="systemrecord",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="learning.project"
            ),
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
        migrations.AddField(
            model_name="observation",
            name="turn",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="observations",
                to="genes.turn",
            ),
        ),
        migrations.AddField(
            model_name="hit",
            name="turn",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="hits",
                to="genes.turn",
            ),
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
        migrations.AddConstraint(
            model_name="checkout",
            constraint=models.UniqueConstraint(
                fields=("project", "person", "key", "host"), name="one_checkout"
            ),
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
                condition=models.Q(("outcome", "suggested")), fields=["person"], name="suggestions"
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
