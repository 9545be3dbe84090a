from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect

from learning.errors import InvalidInput
from learning.models import Role
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.importing.rows import RowReader
from learning.pipeline.models import Batch
from learning.pipeline.views.forms import ImportForm, UploadForm
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import Ledger
from learning.views.pages import cleaned, paginate


@target_page("GET", "POST")
def import_list(view: TargetRequest) -> HttpResponse:
    request = view.request
    if view.is_post:
        sent = cleaned(UploadForm(request.POST, request.FILES))
        upload = imports.Upload(sent["file"], sent["file"].name, sent["file"].size)
        return redirect(imports.upload(view.actor, view.target, Ledger(sent["ledger"]), upload))
    form: Any = UploadForm(initial={"ledger": request.GET.get("ledger")})
    if not view.has_role(Role.ADMIN):
        form.fields["ledger"].choices = [c for c in Ledger.choices() if c[0] != Ledger.SUITE]
    batches = view.target.batch_set.select_related("person").defer("note", "problems")
    context = {"page": paginate(request, batches.order_by("-pk")), "form": form}
    return view.render("imports", "Imports", context)


@target_page("GET", "POST")
def import_detail(view: TargetRequest, batch_id: int) -> HttpResponse:
    batch, request = imports.get_batch(view.target, batch_id), view.request
    shown = {"encoding": "utf-8", **ImportForm.data_of(batch.options), **request.GET.dict()}
    form = ImportForm(request.POST if view.is_post else shown, ledger=Ledger(batch.ledger))
    if view.action == "erase":
        imports.erase_import(view.actor, batch)
        return redirect(batch)
    if view.is_post and view.action != "preview":
        return redirect(imports.start_import(view.actor, batch, form.options()))
    # The file can hold columns that are not meant to be imported.
    may_preview = view.has_role(Role.MEMBER) and imports.can_start(batch)
    context = _preview(batch, form) if may_preview else {}
    return view.render("import", "Imports", {"batch": batch, **context})


def _preview(batch: Batch, form: ImportForm) -> dict[str, Any]:
    options = ImportOptions()
    try:
        options = form.options()
        reader = RowReader(imports.StoredFile(batch), Ledger(batch.ledger), options)
        preview = reader.preview()
    except InvalidInput as error:
        form.offer_columns([], options)
        return {"form": form, "problem": str(error)}
    form.offer_columns(preview.names, options)
    return {"form": form, "preview": preview, "file": reader.file}
