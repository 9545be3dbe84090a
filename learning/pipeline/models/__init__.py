from learning.pipeline.models.imports import Batch, Overlap, UploadChunk
from learning.pipeline.models.ledgers import Case, Experience, LedgerRow, Reward, RewardDay
from learning.pipeline.models.releases import Deployment, RollbackRequest, VersionNotice
from learning.pipeline.models.runs import Candidate, Result, Run
from learning.pipeline.models.versions import (
    Activation,
    Artifact,
    Target,
    new_key,
    new_signing_secret,
)

__all__ = [
    "Activation",
    "Artifact",
    "Batch",
    "Candidate",
    "Case",
    "Deployment",
    "Experience",
    "LedgerRow",
    "Overlap",
    "Result",
    "Reward",
    "RewardDay",
    "RollbackRequest",
    "Run",
    "Target",
    "UploadChunk",
    "VersionNotice",
    "new_key",
    "new_signing_secret",
]
