"""The pipeline's part of the JSON API."""

from ninja import Router

from learning.pipeline.api import ledgers, runs, versions

router = Router()
for part in versions, ledgers, runs:
    router.add_router("", part.router)
