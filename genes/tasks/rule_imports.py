"""Working out what each imported line would become, so that the review page can show it."""

from genes.actions.rule_imports import record_drafts
from genes.authoring.rule_lines import drafts_of
from genes.gates.repository import languages_of
from genes.language.rule_files import is_instruction
from genes.models import ImportedLine
from learning.jobs import job
from learning.models import Project

BATCH = 100


@job("read_imported_lines", queue="long", one_per_project=True)
def read_imported_lines(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, deleting=False).first()
    if project is None:
        return
    languages = languages_of(project)
    unread = ImportedLine.objects.filter(project=project, state=ImportedLine.State.READING)
    while lines := list(unread.order_by("pk")[:BATCH]):
        read = {
            line: (is_instruction(line.text), drafts_of(line.text, line.paths, languages))
            for line in lines
        }
        record_drafts(project, read)
