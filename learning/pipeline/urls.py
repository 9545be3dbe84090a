from django.urls import include, path

from learning.pipeline.views import imports, ledgers, runs, settings, suite, versions

of_a_target = [
    path("", versions.overview, name="target"),
    path("activations/", versions.activations, name="activations"),
    path("stage/", versions.stage, name="stage-version"),
    path("versions/<version>/", versions.version, name="version"),
    path("versions/<version>/submit/", versions.submit, name="submit-version"),
    path("versions/<version>/roll-back/", versions.roll_back, name="roll-back"),
    path("versions/<version>/share/", versions.share, name="canary-share"),
    path("approvals/<int:approval_id>/", versions.approve_share, name="approve-share"),
    path("settings/", settings.settings, name="target-settings"),
    path("experiences/", ledgers.experiences, name="experiences"),
    path("experiences/<int:experience_id>/", ledgers.experience, name="experience"),
    path("rewards/", ledgers.rewards, name="rewards"),
    path("suite/", suite.suite, name="suite"),
    path("suite/new/", suite.new_case, name="new-case"),
    path("suite/<int:case_id>/", suite.case, name="case"),
    path("export/", ledgers.export, name="export-ledger"),
    path("imports/", imports.import_list, name="imports"),
    path("imports/<int:batch_id>/", imports.import_detail, name="import"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/<int:run_id>/", runs.run_detail, name="run"),
    path("candidates/<int:candidate_id>/", runs.candidate_detail, name="candidate"),
]

urlpatterns = [
    path("inbox/notices/<int:notice_id>/", runs.dismiss_notice, name="dismiss-notice"),
    path("p/<slug:slug>/targets/", versions.target_list, name="targets"),
    path("p/<slug:slug>/targets/<name>/", include(of_a_target)),
]
