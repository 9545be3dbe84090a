from pathlib import Path

from django.core.management import call_command

from genes.models import Gene
from learning import projects
from tests.support.cast import settle

ROOT = "/p/sample-shop/"


def test_the_sample_has_something_on_every_page_and_is_marked_as_one(cast, capsys):
    projects.create_project(cast.staff.actor, "sample-shop-company", is_sample=True)
    call_command("demo")
    assert ROOT in capsys.readouterr().out
    genes = Gene.objects.filter(project__slug="sample-shop", project__is_sample=True)
    assert {gene.kind for gene in genes} >= {"guard", "skill", "schedule", "lesson"}
    assert {gene.state for gene in genes} >= {"active", "on_trial", "proposed", "retired"}
    edited = genes.get(revisions__state="waiting").get_absolute_url()
    for url, shown in {
        ROOT: ["This is a sample project", "Personal"],
        edited: ["is not in force yet", "It would have stopped", "Allowed a hit"],
        f"{ROOT}impact/": ["% of what was caught", "Narrow it", "1 after", "never matched"],
        f"{ROOT}exceptions/": ["Exempted a file"],
        f"{ROOT}settings/following/": ["Stop following"],
        f"{ROOT}rule-imports/": ["terraform apply", "Descriptions"],
        f"{ROOT}targets/support-router/": ["Release v2 to all"],
        "/inbox/": ["Edit of G", "Make v3", "imported lines", "Make it a rule", "Fix them?"],
    }.items():
        page = cast.staff.pages.get(url).text
        assert [words for words in shown if words not in page] == [], url

    project = genes[0].project
    assert Path(project.repository).is_dir()
    projects.delete_project(cast.staff.actor, project)
    settle()
    assert not Path(project.repository).exists()
