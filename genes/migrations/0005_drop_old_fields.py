from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("genes", "0004_private_words")]
    operations = [
        migrations.RemoveField(model_name="entry", name="people"),
        migrations.RemoveField(model_name="gene", name="approved"),
        migrations.RemoveField(model_name="gene", name="earned"),
        migrations.RemoveField(model_name="gene", name="for_everyone"),
        migrations.RemoveField(model_name="gene", name="held"),
        migrations.RemoveField(model_name="gene", name="needs_approval"),
        migrations.RemoveField(model_name="gene", name="sets_counted"),
        migrations.RemoveField(model_name="gene", name="verified"),
        migrations.RemoveField(model_name="turn", name="delivered"),
        migrations.RemoveField(model_name="turn", name="omitted"),
        migrations.RemoveField(model_name="turn", name="ran"),
        migrations.RemoveField(model_name="turn", name="unchecked"),
    ]
