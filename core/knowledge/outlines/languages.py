"""Languages, known by the endings of their files."""

import re

WITH_A_GRAMMAR = ("Python", "JavaScript", "TypeScript", "Go", "Rust", "Java")
_ENDINGS = {
    "Python": "py pyi",
    "JavaScript": "js jsx mjs cjs",
    "TypeScript": "ts tsx mts cts",
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "C": "c h",
    "C++": "cc cpp cxx hh hpp",
    "C#": "cs",
    "Clojure": "clj cljs",
    "CSS": "css scss sass less",
    "Dart": "dart",
    "Elixir": "ex exs",
    "Erlang": "erl",
    "Fortran": "f90",
    "Groovy": "groovy",
    "Haskell": "hs",
    "HTML": "html",
    "Julia": "jl",
    "Kotlin": "kt",
    "Lua": "lua",
    "Objective-C": "m mm",
    "OCaml": "ml",
    "Perl": "pl pm",
    "PHP": "php",
    "PowerShell": "ps1",
    "Protocol Buffers": "proto",
    "R": "r",
    "Ruby": "rb",
    "Scala": "scala",
    "Shell": "sh bash zsh",
    "Solidity": "sol",
    "SQL": "sql",
    "Svelte": "svelte",
    "Swift": "swift",
    "Terraform": "tf",
    "Vue": "vue",
    "Zig": "zig",
}
_BY_ENDING = {ending: language for language, endings in _ENDINGS.items() for ending in endings.split()}
_TEST = re.compile(r"(^|/)(tests?|__tests__|specs?|testdata|e2e)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")


def of(path: str) -> str:
    """Empty for a file that is not code."""
    _, dot, ending = path.rpartition(".")
    return _BY_ENDING.get(ending.lower(), "") if dot else ""


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))
