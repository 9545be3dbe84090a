from django import template
from django.contrib.auth.models import User

from genes.models import Gene, Source
from genes.queries.erasure import genes_that_outlive
from learning.models import Project

register = template.Library()


@register.simple_tag
def genes_that_stay(project: Project, person: User) -> list[Gene]:
    """The team's genes that keep working once all of the person's words are erased."""
    sources = Source.objects.filter(project=project, person=person, erased="")
    return [gene for gene in genes_that_outlive(sources) if not (gene.ended or gene.personal)]
