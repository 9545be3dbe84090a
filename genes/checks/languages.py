"""Which language a file is in, judged by its name."""

EXTENSIONS = {
    "bash": "sh bash zsh ksh bats",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx cu ino",
    "cmake": "cmake",
    "csharp": "cs",
    "css": "css scss less",
    "dart": "dart",
    "dockerfile": "dockerfile containerfile",
    "elixir": "ex exs",
    "gdscript": "gd",
    "go": "go",
    "graphql": "graphql gql",
    "groovy": "groovy gradle",
    "haskell": "hs",
    "html": "html htm",
    "ini": "ini cfg conf properties",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json jsonc",
    "julia": "jl",
    "kotlin": "kt kts",
    "latex": "tex sty cls",
    "lua": "lua",
    "makefile": "mk",
    "markdown": "md mdx markdown",
    "nix": "nix",
    "notebook": "ipynb",
    "objc": "m mm",
    "perl": "pl pm",
    "php": "php",
    "powershell": "ps1 psm1",
    "protobuf": "proto",
    "python": "py pyi pyw",
    "r": "r",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "sql": "sql ddl psql",
    "svelte": "svelte",
    "swift": "swift",
    "terraform": "tf tfvars hcl",
    "toml": "toml",
    "typescript": "ts tsx mts cts",
    "vue": "vue",
    "xml": "xml plist svg csproj storyboard xib",
    "yaml": "yaml yml",
    "zig": "zig",
}
_BY_EXTENSION = {ext: language for language, exts in EXTENSIONS.items() for ext in exts.split()}
_BY_NAME = {
    "Dockerfile": "dockerfile",
    "Containerfile": "dockerfile",
    "CMakeLists.txt": "cmake",
    "Jenkinsfile": "groovy",
    "Makefile": "makefile",
    "GNUmakefile": "makefile",
    "Gemfile": "ruby",
    "Rakefile": "ruby",
    "Podfile": "ruby",
}
_BY_STEM = {name.lower().partition(".")[0]: language for name, language in _BY_NAME.items()}
_ALSO_COUNTS_AS = {"vue": ("javascript", "typescript"), "svelte": ("javascript", "typescript")}
ALIASES = _BY_EXTENSION | {
    "c#": "csharp",
    "c++": "cpp",
    "docker": "dockerfile",
    "golang": "go",
    "jupyter": "notebook",
    "make": "makefile",
    "objective-c": "objc",
    "shell": "bash",
}
WITH_CALLS = frozenset(
    {"c", "cpp", "csharp", "dart", "elixir", "go", "java", "javascript", "kotlin", "lua", "php"}
    | {"notebook"}
    | {"python", "ruby", "rust", "scala", "solidity", "svelte", "swift", "typescript", "vue", "zig"}
)
WITH_GRAMMAR = WITH_CALLS.union(
    ["bash", "css", "haskell", "html", "json", "markdown", "nix", "terraform", "yaml"]
)


def language_of(path: str) -> str:
    """The file's language, or "" if its name does not say."""
    stem, *extensions = path.rpartition("/")[2].lower().split(".")
    if extensions and extensions[-1] in _BY_EXTENSION:
        return _BY_EXTENSION[extensions[-1]]
    return "" if extensions[-1:] == ["lock"] else _BY_STEM.get(stem, "")


def languages_of(path: str) -> tuple[str, ...]:
    """Every name under which a guard may select the file."""
    language = language_of(path)
    if path.endswith(".h"):
        return ("c", "cpp", "objc")
    return (language, *_ALSO_COUNTS_AS.get(language, ()))


def globs_of(language: str) -> list[str]:
    """Globs for the language's files, the usual one first."""
    names = [name for name, named in _BY_NAME.items() if named == language]
    endings = [f"*.{extension}" for extension in EXTENSIONS[language].split()]
    if language == "dockerfile":
        return [*names, "Dockerfile.*", *endings]
    return {"makefile": names + endings, "r": ["*.R", *endings]}.get(language, endings + names)


def grammars_of(language: str) -> tuple[str, ...]:
    """The ast-grep grammars that files of a language may need, the usual one first."""
    if language == "typescript":
        return ("typescript", "tsx")
    if language in _ALSO_COUNTS_AS:
        return ("typescript",)
    if language in ("terraform", "notebook"):
        return ("hcl" if language == "terraform" else "python",)
    return (language,) if language in WITH_GRAMMAR else ()
