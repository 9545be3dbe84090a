"""git's own subcommands. No alias can have one of these names."""

GIT_COMMANDS = (
    *("", "add", "am", "apply", "bisect", "blame", "branch", "cat-file", "check-ignore"),
    *("checkout", "cherry-pick", "clean", "clone", "commit", "config", "describe", "diff"),
    *("fetch", "for-each-ref", "grep", "help", "init", "log", "ls-files", "ls-remote", "ls-tree"),
    *("merge", "merge-base", "mv", "pull", "push", "rebase", "reflog", "remote", "reset"),
    *("restore", "rev-list", "rev-parse", "revert", "rm", "shortlog", "show", "show-ref", "stage"),
    *("stash", "status", "submodule", "switch", "symbolic-ref", "tag", "version", "worktree"),
)


def may_use_an_alias(words: list[str]) -> bool:
    """A quick look at all the words of a command line."""
    remaining, after_git = iter(words), False
    for word in remaining:
        if after_git and word in ("-C", "-c"):
            next(remaining, "")
        elif after_git and word[0] != "-" and word not in GIT_COMMANDS:
            return True
        elif word[0] != "-":
            after_git = word.rpartition("/")[2] == "git"
    return False
