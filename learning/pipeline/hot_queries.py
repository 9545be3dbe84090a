"""The look-ups of every read, staging and activation.

They are SQL because the ORM takes several times longer to build one than the database to run it.
"""

TARGET = "SELECT * FROM pipeline_target WHERE project_id = %s AND name = %s"
VERSION = "SELECT * FROM pipeline_artifact WHERE target_id = %s AND version = %s"
ACTIVE = "SELECT * FROM pipeline_artifact WHERE target_id = %s AND state = 'active'"
# Each half has its own partial index.
SERVED = " UNION ALL ".join(
    f"""SELECT state, version, digest, content_json, canary_share
    FROM pipeline_artifact JOIN pipeline_target t ON t.id = target_id
    WHERE t.project_id = %s AND t.name = %s AND state = '{state}'"""
    for state in ("active", "canary")
)
SUITE_BATCHES = """
SELECT id FROM pipeline_batch b WHERE target_id = %s AND ledger = 'suite' AND state = 'done'
AND EXISTS (SELECT 1 FROM pipeline_case WHERE batch_id = b.id) ORDER BY id"""
RELEASE_IN_PROGRESS = """
SELECT c.id FROM pipeline_candidate c JOIN pipeline_run r ON r.id = c.run_id
WHERE c.artifact_id = %s AND r.activation_mode <> 'stage_only' AND (
    c.status IN ('proposed', 'approval_required')
    OR EXISTS (SELECT 1 FROM pipeline_deployment WHERE candidate_id = c.id AND state = 'pending')
) ORDER BY c.id DESC"""
OPEN_DECISIONS = """
SELECT id FROM learning_approval WHERE state = 'open' AND project_id = %s
AND subject_kind IN ('artifact', 'rollbackrequest') LIMIT 1"""
