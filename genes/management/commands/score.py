"""Scoring runs in a child process with a home of its own, away from real data and workers."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandParser, call_command

from genes.scoring import reader
from genes.scoring.cases import Cases, read_answers, read_cases
from genes.scoring.measures import Scorer
from genes.scoring.report import as_text, report_of
from learning.accounts.access import Actor, Via
from learning.command import ServerCommand
from learning.errors import InvalidInput
from learning.models import Project

SCRATCH_MARK = "GENETREE_SCORING_HOME"
OWN_VARIABLES = ("GENETREE_", "DATABASE_URL", "CELERY_")


class Command(ServerCommand):
    help = (
        "Measure learning on labelled cases, in a throw-away database. A configured model is "
        "really called, a few times for each case."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("folder", type=Path, help="holds messages.jsonl, guards.jsonl and so on")
        add("--format", choices=["text", "json"], default="text")
        add("--failing", action="store_true", help="list the ids of failing cases")
        add_one = parser.add_mutually_exclusive_group().add_argument
        add_one("--prompts", type=Path, metavar="DIR", help="write what an agent would be shown")
        add_one("--answers", type=Path, metavar="FILE", help="play an agent's tool calls back")
        add("--transcript", type=Path, metavar="FILE", help="write what came of those calls")

    def handle(self, folder: Path, **options: Any) -> None:
        cases = read_cases(folder)
        if options["transcript"] and not options["answers"]:
            raise InvalidInput("--transcript needs --answers.")
        if settings.AUTHOR_MODEL and (options["prompts"] or options["answers"]):
            raise InvalidInput("With GENETREE_AUTHOR_MODEL set, no agent is invited. Unset it.")
        if os.environ.get(SCRATCH_MARK) != str(settings.SERVER_HOME.parent):
            sys.exit(_run_in_scratch_home(folder, options))
        print(_score(cases, options))


def _run_in_scratch_home(folder: Path, options: dict[str, Any]) -> int:
    valued = ("format", "prompts", "answers", "transcript")
    arguments = [f"--{name}={options[name]}" for name in valued if options[name]]
    arguments += [*["--failing"] * options["failing"], "--", str(folder)]
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(OWN_VARIABLES)}
    with tempfile.TemporaryDirectory(prefix="genetree-score-") as home:
        own = {
            SCRATCH_MARK: home,
            "GENETREE_HOME": home,
            "GENETREE_JUDGE_MODEL": settings.JUDGE_MODEL,
            "GENETREE_AUTHOR_MODEL": settings.AUTHOR_MODEL,
            "GENETREE_MODEL_TIMEOUT": str(settings.MODEL_TIMEOUT_SECONDS),
        }
        command = [sys.executable, "-P", "-m", "genetree_site", "score", *arguments]
        return subprocess.run(command, env=inherited | own).returncode


def _score(cases: Cases, options: dict[str, Any]) -> str:
    answers = read_answers(options["answers"]) if options["answers"] else None
    call_command("migrate", verbosity=0, interactive=False)
    assert not Project.objects.exists(), "Scoring needs a database of its own."
    teacher = Actor(User.objects.create_user("teacher"), Via.PERSONAL_TOKEN)
    scorer = Scorer(teacher, has_reader=bool(options["prompts"] or options["answers"]))
    scorer.say(cases)
    if options["prompts"]:
        reader.write_prompts(scorer.invited, options["prompts"])
        return f"Wrote {len(scorer.invited):,} conversations to {options['prompts']}."
    if answers is not None:
        transcript = reader.play_back(scorer.invited, answers)
        if options["transcript"]:
            reader.write_lines(options["transcript"], transcript)
    scorer.count()
    report = report_of(scorer, with_failing=options["failing"])
    return json.dumps(report, indent=2) if options["format"] == "json" else as_text(report)
