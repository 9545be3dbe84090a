from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("genes", "0003_fill_new_fields")]
    operations = [
        migrations.RemoveField(model_name="entry", name="people"),
        migrations.RemoveField(model_name="gene", name="approved"),
        migrations.RemoveField(model_name="gene", name="earned"),
        migrations.RemoveField(model_name="gene", name="for_everyone"),
        migrations.RemoveField(model_name="gene", name="held"),
        migrations.RemoveField(model_name="gene", name="needs_approval"),
        migrations.RemoveField(model_name="gene", name="verified"),
    ]
