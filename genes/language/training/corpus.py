"""Reads the labelled messages and multiplies them into training examples."""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from learning.errors import InvalidInput

FOLDER = Path(__file__).parent
LASTING_LABELS = ("guard", "skill", "lesson", "schedule")
OTHER_LABELS = (
    "task",
    "bug",
    "question",
    "oneoff",
    "pasted",
    "quoted",
    "praise",
    "nevermind",
    "chat",
)
LABELS = LASTING_LABELS + OTHER_LABELS

# Beside these a rule is still a rule. Beside "just this once" or "the docs say" it may not be.
_NEUTRAL_LABELS = ("task", "bug", "question", "praise", "chat")
_JOINTS = (". ", ". ", ". ", "\n", "\n\n", ", ")
_ENGLISH_JOINTS = (*_JOINTS, ". also ", ". and ", ". btw ", ". oh and ", " - ")
# After a task, a bare "keep it short" is about that task. These words make it outlast the task.
_LASTING_SIGN = re.compile(
    r"(?i)\b(?:always|never|ever|every|each|any|again|stop|keep \w+ing|we|our|here|future|now on"
    r"|forward|next time|whenever|remember|rule|repo|project|codebase|told|daily|weekly|monthly)\b"
)
_LASTING_OPENINGS = (
    "from now on ",
    "in general, ",
    "going forward, ",
    "for the future: ",
    "as a rule ",
    "in this repo, ",
    "standing rule: ",
    "like I keep telling you, ",
)
_FILLS_PER_TEMPLATE = 12
_SLOT = re.compile(r"\{([^{}]+)\}")
# A short order such as "update the readme", which the words around it can make lasting.
_STEP = re.compile(
    r"(?!.*\b(?:always|never|every|each|should|must)\b)\w+ (?:the|an?)(?: \w+){1,5}\.?"
)
_NAME_SHAPES = ("{}", "{}", "{}", "{}", "{}()", "{}.{}", "{}_{}", "`{}`", "{}-{}", "{} --{}", "{}/")


@dataclass(frozen=True)
class Message:
    label: str
    text: str
    writer: str = ""
    is_traffic: bool = False
    """From a sample of ordinary days, as opposed to a file of examples chosen to be hard."""

    @property
    def lasting(self) -> bool:
        return self.label in LASTING_LABELS


def read_messages(folder: Path = FOLDER / "messages") -> list[Message]:
    return [message for path in sorted(folder.glob("*.txt")) for message in read_file(path)]


def read_file(path: Path) -> Iterator[Message]:
    """The part of the file's name before the first dash names its writer."""
    writer = path.stem.partition("-")[0]
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if not line.strip():
            continue
        label, _, text = line.partition("\t")
        if label not in LABELS or not text.strip():
            raise InvalidInput(
                f"{path.name}, line {number}: expected a label ({', '.join(LABELS)}), "
                "a tab and a message."
            )
        yield Message(label, text.replace("\\n", "\n"), writer, "traffic" in path.stem)


def read_matters(path: Path = FOLDER / "matters.txt") -> list[list[str]]:
    """For each matter that a rule can be about, the wordings that repeat or reverse the rule."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    rules = (line for line in lines if line.strip() and not line.startswith("#"))
    return [matter.split(" | ") for line in rules for matter in line.split(" || ")]


class Augmenter:
    """Makes new examples from the given messages alone, so held-out ones stay unseen."""

    def __init__(self, messages: Sequence[Message], seed: int) -> None:
        self.messages = messages
        self.chance = Random(seed)
        self.templates = list(read_file(FOLDER / "templates.txt"))
        self.english = {
            label: [m.text for m in messages if m.label == label and m.text.isascii()]
            for label in LABELS
        }
        self.neutral = [m for m in messages if m.label in _NEUTRAL_LABELS]
        tasks = " ".join(self.english["task"])
        self.nouns: list[str] = re.findall(r"\bthe ([a-z]{3,})\b", tasks)
        self.steps = [text.rstrip(".") for text in self.english["task"] if _STEP.fullmatch(text)]

    def examples(self) -> list[Message]:
        """Every message, and a fresh draw of compositions and filled templates."""
        # A bare fact beside a task is usually that task's background, so facts stay alone.
        movable = [message for message in self.messages if message.label != "lesson"]
        chosen = self.chance.sample(movable, len(movable) // 3)
        composed = [self._among_others(message) for message in chosen]
        filled = [self._filled(template) for template in self.templates * _FILLS_PER_TEMPLATE]
        return [self._retyped(message) for message in (*self.messages, *composed, *filled)]

    def _among_others(self, message: Message) -> Message:
        """Teaches that a rule counts wherever it stands, and that length alone means nothing."""
        others = self.chance.sample(self.neutral, self.chance.choice((1, 1, 1, 2, 2, 3, 4)))
        parts = [other.text for other in others]
        parts.insert(self.chance.randint(0, len(parts)), self._unmistakable(message))
        text = parts[0]
        for part in parts[1:]:
            joint = self.chance.choice(_ENGLISH_JOINTS if part.isascii() else _JOINTS)
            text += (joint.lstrip(".,") if text.endswith(tuple(".?!。？")) else joint) + part
        return replace(message, text=text)

    def _unmistakable(self, message: Message) -> str:
        if message.label != "skill" or not message.text.isascii():
            return message.text
        is_bare = not _LASTING_SIGN.search(message.text)
        return self.chance.choice(_LASTING_OPENINGS) * is_bare + message.text

    def _filled(self, template: Message) -> Message:
        return replace(template, text=_SLOT.sub(lambda slot: self._fill(slot[1]), template.text))

    def _fill(self, slot: str) -> str:
        if "|" in slot:
            return self.chance.choice(slot.split("|"))
        if slot == "step":
            return self.chance.choice(self.steps)
        if slot == "noun":
            return self.chance.choice(self.nouns)
        if slot == "name":
            return self.chance.choice(_NAME_SHAPES).format(self._word(), self._word())
        if slot == "rules":
            bullet = self.chance.choice(("", "- "))
            count = self.chance.randint(1, 4)
            return "\n".join(bullet + self._fill("rule") for _ in range(count))
        label = self.chance.choice(("guard", "skill")) if slot == "rule" else slot
        return self.chance.choice(self.english[label])

    def _word(self) -> str:
        if self.chance.random() < 0.5:
            return self.chance.choice(self.nouns)
        return "".join(self.chance.choices(string.ascii_lowercase, k=self.chance.randint(1, 6)))

    def _retyped(self, message: Message) -> Message:
        """Full stops, apostrophes and slips tell writers apart, not rules from tasks."""
        text = message.text
        if self.chance.random() < 0.3:
            text = text[:-1] if text.endswith((".", "。")) else text + "." * text[-1].isalnum()
        if self.chance.random() < 0.2:
            text = text.replace("'", "")
        if self.chance.random() < 0.1 and len(text) > 20:
            slip = self.chance.randrange(len(text))
            text = text[:slip] + text[slip + 1 :]
        return replace(message, text=text)
