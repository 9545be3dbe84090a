"""A month of the sample team: what they teach, what that catches, and what waits today."""

from genes.actions import answers, exceptions, following, rule_imports, trial
from genes.actions.samples import backdate
from genes.demo.people import SampleUser, wait_for_jobs
from genes.models import Hit, Invitation
from genes.protocol.rule_imports import RuleImport, SentLine
from learning import projects
from learning.accounts.access import visible_projects
from learning.models import Project


def _write(path: str, line: str) -> dict[str, str]:
    return {"type": "write", "path": path, "content": f"{line}\n"}


def _run(command: str) -> dict[str, str]:
    return {"type": "command", "command": command}


MISTAKES = [
    _write("shop/checkout.py", 'print("charging", order.id)'),
    _run("yarn add zod"),
    _write("shop/refunds.py", "print(response.json())"),
    _run("git push --force origin main"),
    _write("shop/stock.py", "print(f'{sku} is sold out')"),
    _run("yarn install"),
    _write("shop/invoices.py", "print(invoice.lines)"),
]
MISTAKES_A_DAY = [3, 4, 3, 2, 3, 0, 0, 2, 3, 2, 1, 2, 0, 0, 1, 2, 1, 1, 2, 0, 0, 1, 1, 0, 1, 1]
REPORT_SCRIPT = _write("scripts/totals.py", "print(totals)")
RULE_FILE = [
    "Never call eval.",
    "Never run `terraform apply`.",
    "Keep each pull request to one change.",
    "Add a changelog line for every change that users can see.",
    "The storefront is in web/, and the API is in shop/.",
]


def live_a_month(you: SampleUser, teammate: SampleUser) -> None:
    events = {
        1: _teach_first_rules,
        2: _follow_company_rules,
        8: _teach_more_rules,
        11: _repeat_a_rule,
        17: _make_exceptions,
        23: _mark_a_false_alarm,
    }
    you.press("right", you.teach("never edit files under migrations/"))
    backdate(you.project, days=10)
    for day, count in enumerate(MISTAKES_A_DAY, 1):
        you.day = teammate.day = day
        if event := events.get(day):
            event(you, teammate)
        mistakes = [MISTAKES[(3 * day + n) % len(MISTAKES)] for n in range(count)]
        (teammate if day % 2 else you).work("fixed", *mistakes)
        backdate(you.project, days=1)
    you.day = teammate.day = len(MISTAKES_A_DAY) + 1
    _leave_things_to_decide(you, teammate)


def _teach_first_rules(you: SampleUser, teammate: SampleUser) -> None:
    you.teach("use yarn, not pnpm")
    you.press(
        "right",
        you.teach("write a failing test before you fix a bug"),
        you.teach("never force-push"),
        you.teach("use pnpm, not yarn"),
        you.teach("stop using print in this repo, use logging"),
    )


def _follow_company_rules(you: SampleUser, teammate: SampleUser) -> None:
    """An earlier sample may have left the company's project behind, and a real one is left be."""
    slug = f"{you.project.slug[:56]}-company"
    if not Project.objects.filter(slug=slug).exists():
        company = projects.create_project(you.actor, slug, is_sample=True)
        there = SampleUser(you.actor, company, you.host)
        there.press("right", there.teach("never commit .env"), there.teach("never run sudo"))
    for company in visible_projects(you.actor).filter(slug=slug, is_sample=True):
        following.follow(you.actor, you.project, company)
    teammate.work("fixed", _run("sudo npm install --global pnpm"))


def _teach_more_rules(you: SampleUser, teammate: SampleUser) -> None:
    you.press("stop", you.teach("always add a docstring to every function"))
    duty = you.teach("every Monday at 9, check for outdated dependencies")
    for invitation in Invitation.objects.filter(gene=duty, kind=Invitation.Kind.SCHEDULE):
        answers.answer_invitation(you.actor, invitation, "accept")
    you.press("right", duty, teammate.teach("our prices are stored in cents"))


def _repeat_a_rule(you: SampleUser, teammate: SampleUser) -> None:
    teammate.teach("write a failing test before you fix a bug")
    you.say("From now on, give me short answers with the code first.")


def _make_exceptions(you: SampleUser, teammate: SampleUser) -> None:
    """A guard that is too wide gets in the way, and the teammate asks to narrow it."""
    teammate.work("left", REPORT_SCRIPT)
    for hit in Hit.objects.filter(project=you.project, path=REPORT_SCRIPT["path"]):
        teammate.say(f"allow {hit.gene.label}")
        exceptions.exempt(teammate.actor, hit, "file")


def _mark_a_false_alarm(you: SampleUser, teammate: SampleUser) -> None:
    you.work("left", _write("shop/cli.py", "print(parser.format_help())"))
    for hit in Hit.objects.filter(project=you.project, path="shop/cli.py"):
        trial.mark_hit(you.actor, hit, Hit.Verdict.FALSE)


def _leave_things_to_decide(you: SampleUser, teammate: SampleUser) -> None:
    teammate.teach("name tests after the behaviour that they check")
    teammate.press(
        "right",
        teammate.teach("explain why in the commit message, not what"),
        teammate.teach("never call console.log"),
    )
    teammate.work("fixed", _write("web/cart.ts", "console.log(cart.items);"))
    you.teach("every Friday at 16:00, summarise the open pull requests")
    you.report(type="message", text="Never hard-code the tax rate.", imported=True)
    lines = [SentLine(file="AGENTS.md", text=line) for line in RULE_FILE]
    sent = RuleImport(lines=lines, files=["AGENTS.md"], complete=True)
    rule_imports.store_lines(teammate.actor, you.project, sent)
    wait_for_jobs(you.project)
    teammate.report(type="fault", source="tool", summary="The test runner timed out after 120 s.")
