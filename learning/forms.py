"""The forms of the account and project pages."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import QueryDict

from learning.accounts.people import address_is_taken
from learning.models import DigestOptOut, Mode, Role

ROLES = {role.name.lower(): role for role in Role}
THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


class ChangesOnly(forms.BaseForm):
    """Posts back what it showed, so that a save leaves alone what others have changed since."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A script posts no such values. What it sends is compared with what is stored.
        from_page = not self.is_bound or any(name.startswith("initial-") for name in self.data)
        for field in self.fields.values():
            field.show_hidden_initial = from_page and not field.disabled


class UniqueEmail(forms.ModelForm[User]):
    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        if "email" in self.changed_data and address_is_taken(email, self.instance):
            raise forms.ValidationError("Another account has this address.")
        return email


class EmailForm(ChangesOnly, UniqueEmail):
    digest = forms.BooleanField(
        required=False,
        label="Send me the weekly digest",
        help_text="A few figures for each project of which you are an admin.",
    )

    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "For waiting approvals and for resetting your password."}

    def __init__(self, data: QueryDict | None, person: User) -> None:
        wants_digest = not DigestOptOut.objects.filter(person=person).exists()
        super().__init__(data, instance=person, initial={"digest": wants_digest})

    def save(self, commit: bool = True) -> User:
        if "email" in self.changed_data:
            self.instance.save(update_fields=["email"])
        if "digest" in self.changed_data and self.cleaned_data["digest"]:
            DigestOptOut.objects.filter(person=self.instance).delete()
        elif "digest" in self.changed_data:
            DigestOptOut.objects.get_or_create(person=self.instance)
        return self.instance


class AccountForm(UniqueEmail, UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {
            "username": "Teammates see it beside what you teach.",
            "email": "Optional. For waiting approvals and for resetting your password.",
        }


class ResetRequestForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autocomplete": "email"}))


class ThemeForm(forms.Form):
    theme = forms.ChoiceField(choices=THEMES)


class ModeForm(ChangesOnly, forms.Form):
    mode = forms.TypedChoiceField(choices=Mode, coerce=Mode)


class PolicyForm(ChangesOnly, forms.Form):
    needs_second_person = forms.BooleanField(required=False)
    retention_days = forms.IntegerField(label="Days to keep messages", min_value=1, max_value=3650)
    daily_model_calls = forms.IntegerField(label="Model calls a day", min_value=0)


class DeletionForm(forms.Form):
    name = forms.CharField()


def _role_field(**more: str) -> forms.Field:
    choices = {name: role.label for name, role in ROLES.items()} | more
    return forms.ChoiceField(choices=choices)


class RoleForm(ChangesOnly, forms.Form):
    person = forms.IntegerField()
    role = _role_field()


class GroupRoleForm(ChangesOnly, forms.Form):
    group = forms.IntegerField()
    role = _role_field(none="None")


class InvitationForm(forms.Form):
    label = forms.CharField(max_length=200, required=False)
    role = _role_field()


class RemovalForm(forms.Form):
    erase_words = forms.BooleanField(required=False)


class TokenForm(forms.Form):
    label = forms.CharField(
        label="What will use it",
        max_length=200,
        error_messages={"required": "Name the token after that."},
    )
