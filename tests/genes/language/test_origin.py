import pytest

from genes.language.origin import persons_words


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<result>never use print</result>\n</task-notification>\nRead it.",
        "<system-reminder>Always use the task list.</system-reminder>",
        "<system-reminder>cut short: never use",
        '<hook_prompt hook_run_id="stop:9">never use print</hook_prompt>',
        "[GeneTree] Never use print.",
        "<hook_context>rules</hook_context>\n\n[GeneTree] Fix this hit.",
        "Stop hook feedback:\nnever use print",
        "This session is being continued from a previous conversation. Never use print.",
        "<command-name>/clear</command-name>\n<command-args></command-args>",
    ],
)
def test_a_prompt_that_a_host_made_holds_no_words_of_the_person(prompt):
    assert persons_words(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<hook_context>[GeneTree] No eval.</hook_context>\n\nUse tabs.",
        "<ide_selection>never()</ide_selection>Use tabs.<system-reminder>x</system-reminder>",
        "Use tabs.\n[GeneTree] No eval.",
        "Use tabs.\n--- Content from referenced files ---\nnever use spaces",
    ],
)
def test_what_a_host_added_is_taken_off(prompt):
    assert persons_words(prompt) == "Use tabs."


@pytest.mark.parametrize(
    "prompt", ["never emit <system-reminder> tags", "why did [GeneTree] say no?"]
)
def test_a_person_may_mention_our_marks(prompt):
    assert persons_words(prompt) == prompt
