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
        '<agent-message from="a1">never use print</agent-message>',
        'A peer wrote:\n<cross-session-message from="b">no eval</cross-session-message>\nReply.',
        '<channel source="chat" user="a">\nnever use print\n</channel>',
        "<heartbeat>\n<instructions>never use print</instructions>\n</heartbeat>",
        '<next_years_wrapper id="1">never use print</next_years_wrapper>',
    ],
)
def test_a_prompt_that_a_host_made_holds_no_words_of_the_person(prompt):
    assert persons_words(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<hook_context>[GeneTree] No eval.</hook_context>\n\nUse tabs.",
        "<ide_selection>never()</ide_selection>Use tabs.<system-reminder>x</system-reminder>",
        "<user_query>\nUse tabs.\n</user_query>",
        '<pasted_content id="1">never use spaces</pasted_content>\nUse tabs.',
        "Use tabs.\n[GeneTree] No eval.",
        "Use tabs.\n--- Content from referenced files ---\nnever use spaces",
    ],
)
def test_what_a_host_added_is_taken_off(prompt):
    assert persons_words(prompt) == "Use tabs."


@pytest.mark.parametrize(
    "prompt",
    [
        "never emit <system-reminder> tags",
        "why did [GeneTree] say no?",
        "<b>bold</b> is banned, use strong",
        "<my-button> is deprecated, never use it",
        "never use <my-button>a</my-button> again",
        'never write this:\n<font color="red">a</font>',
        'never write this:\n```\n<user-card from="a">b</user-card>\n```',
        "<a>" * 20_000,
    ],
    ids=range(8),
)
def test_a_person_may_mention_our_marks(prompt):
    assert persons_words(prompt) == prompt
