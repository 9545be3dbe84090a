"""The JSON API for teaching, fetching and reporting."""

from ninja import Router

from genes.api import agenda, genes, messages, sync

router = Router()
for part in messages, genes, sync, agenda:
    router.add_router("", part.router)
