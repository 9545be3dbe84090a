from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("genes", "0001_initial"),
    ]

    operations = [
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
            name="hardened_at",
            field=models.DateTimeField(
                blank=True, help_text="When a guard was tried for this text rule.", null=True
            ),
        ),
        migrations.AddField(
            model_name="gene",
            name="verified_at",
            field=models.DateTimeField(
                blank=True, help_text="When it passed the first three gates.", null=True
            ),
        ),
    ]
