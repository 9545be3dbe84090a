from learning.pipeline.models.versions import new_signing_secret, new_key, Target, Artifact, Activation
from learning.pipeline.models.imports import Batch, UploadChunk, Overlap
from learning.pipeline.models.ledgers import LedgerRow, Experience, Reward, RewardDay, Case
from learning.pipeline.models.runs import Run, Candidate, Result
from learning.pipeline.models.releases import Deployment, VersionNotice, RollbackRequest

__all__ = ['Activation', 'Artifact', 'Batch', 'Candidate', 'Case', 'Deployment', 'Experience', 'LedgerRow', 'Overlap', 'Result', 'Reward', 'RewardDay', 'RollbackRequest', 'Run', 'Target', 'UploadChunk', 'VersionNotice', 'new_key', 'new_signing_secret']
