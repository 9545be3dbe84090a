"""The JSON API for teaching, fetching and reporting."""

from ninja import Router

from genes.api import (
    agenda,
    backlog,
    checkouts,
    checks,
    disputes,
    genes,
    messages,
    revisions,
    rule_imports,
    sync,
)

router = Router()
for part in (
    messages,
    genes,
    revisions,
    disputes,
    checks,
    backlog,
    rule_imports,
    sync,
    checkouts,
    agenda,
):
    router.add_router("", part.router)
