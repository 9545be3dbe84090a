"""The JSON API for teaching, fetching and reporting."""

from ninja import Router

from genes.api import agenda, backlog, checks, genes, messages, revisions, sync

router = Router()
for part in messages, genes, revisions, checks, backlog, sync, agenda:
    router.add_router("", part.router)
