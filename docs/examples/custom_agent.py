"""A tiny agent under GeneTree's rules. Run it in a connected checkout; it writes greet.py.

genetree teach "stop using print in this repo, use logging"
python custom_agent.py "Write a greeting."
"""

import sys
from pathlib import Path

from genes.client.agent import Conversation, Write


def ask_model(messages: list[str]) -> str:
    """Put your model here. This one needs telling twice."""
    if "breaks a rule" in messages[-1]:
        return 'import logging\n\nlogging.info("Hello")\n'
    return 'print("Hello")\n'


def write(conversation: Conversation, path: Path, content: str) -> str:
    before = path.read_text() if path.exists() else None
    path.write_text(content)
    return conversation.check(Write(str(path.resolve()), content, before)).text


def main(prompt: str) -> None:
    conversation = Conversation.in_checkout()
    start = conversation.begin_turn(prompt)
    print(*start.notes, sep="\n")
    messages = [start.context, prompt]
    if feedback := write(conversation, Path("greet.py"), ask_model(messages)):
        print(feedback)
        write(conversation, Path("greet.py"), ask_model([*messages, feedback]))
    end = conversation.end_turn("I wrote greet.py.")
    print(*end.notes, end.text or "Done.", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
