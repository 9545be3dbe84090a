"""Accounts and groups. A change to someone's way of signing in is told to them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse

from learning import projects
from learning.accounts.notices import notify
from learning.accounts.people import set_active
from learning.admin.base import RefusalsOnForm, staff_actor
from learning.forms import ChangesOnly, UniqueEmail
from learning.models import Identity, ProjectGroupPermission
from learning.projects.members import projects_with_sole_admin

admin.site.unregister([User, Group])


class PersonForm(ChangesOnly, UniqueEmail, UserChangeForm[User]):
    confirmed = forms.BooleanField(
        required=False, label="Deactivate even if that leaves a project without an admin"
    )
    unlink = forms.BooleanField(required=False, label="Unlink from single sign-on")

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        is_deactivating = "is_active" in self.changed_data and not data["is_active"]
        orphans = projects_with_sole_admin(self.instance) if is_deactivating else []
        if orphans and not data["confirmed"]:
            raise forms.ValidationError(
                f"{self.instance} is the only admin of {', '.join(map(str, orphans))}. "
                "Make someone else one first, or confirm below."
            )


@admin.register(User)
class PersonAdmin(RefusalsOnForm, auth.UserAdmin[User]):
    form = PersonForm
    fieldsets = (
        (None, {"fields": ["username", "password", "email", "unlink"]}),
        ("Access", {"fields": ["is_active", "confirmed", "groups", "last_login", "date_joined"]}),
        ("In this admin", {"fields": ["is_staff", "is_superuser", "user_permissions"]}),
    )
    readonly_fields = ["last_login", "date_joined"]
    list_display = ["username", "email", "is_active", "is_staff"]

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """An account is deactivated instead. Deleting it would pass over leaving and erasure."""
        return False

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.save()
            return
        actor, changed = staff_actor(request), set(form.changed_data)
        stored = User.objects.get(pk=obj.pk)
        if "email" in changed and stored != actor.person:
            notify(
                [stored],
                f"{actor.person}, as staff, changed your address to {obj.email or 'none'}.",
            )
        if "unlink" in changed and Identity.objects.filter(person=obj).delete()[0]:
            notify(
                [stored], f"{actor.person}, as staff, unlinked your account from single sign-on."
            )
        obj.save(update_fields=changed & {"username", "email", "is_staff", "is_superuser"})
        if "is_active" in changed:
            set_active(actor, obj, obj.is_active)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        if "groups" in form.changed_data:
            projects.set_groups(staff_actor(request), form.instance, form.cleaned_data["groups"])
        if "user_permissions" in form.changed_data:
            form.instance.user_permissions.set(form.cleaned_data["user_permissions"])

    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        before = self.get_object(request, id)
        response = super().user_change_password(request, id, form_url)
        if (
            before
            and before != request.user
            and not User.objects.filter(password=before.password, pk=before.pk)
        ):
            notify([before], f"{request.user}, as staff, set the password of your account.")
        return response


class GroupForm(ChangesOnly, forms.ModelForm[Group]):
    pass


@admin.register(Group)
class GroupAdmin(auth.GroupAdmin):
    form = GroupForm

    def has_delete_permission(self, request: HttpRequest, obj: Group | None = None) -> bool:
        """Its roles are taken away first, so that its people leave those projects properly."""
        has_roles = obj and ProjectGroupPermission.objects.filter(group=obj).exists()
        return not has_roles and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Group, form: Any, change: bool) -> None:
        if not change or "name" in form.changed_data:
            obj.save()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        if "permissions" in form.changed_data:
            form.save_m2m()
