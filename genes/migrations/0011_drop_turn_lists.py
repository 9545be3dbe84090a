from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("genes", "0010_fill_evidence")]
    operations = [
        migrations.RemoveField(
            model_name="gene",
            name="sets_counted",
        ),
        migrations.RemoveField(
            model_name="turn",
            name="delivered",
        ),
        migrations.RemoveField(
            model_name="turn",
            name="omitted",
        ),
        migrations.RemoveField(
            model_name="turn",
            name="ran",
        ),
        migrations.RemoveField(
            model_name="turn",
            name="unchecked",
        ),
    ]
