from core.work.repositories.repo_guidance import every_file, fitted
from tests.core.work.repositories.test_command_detection import write


def shown(folder, files, part="", longest=10_000):
    return [(each.path, each.scope) for each in fitted(every_file(write(folder, files), part), longest).shown]


def test_what_claude_code_and_codex_would_load_is_loaded_once(tmp_path):
    files = {
        "AGENTS.md": "overridden",
        "AGENTS.override.md": "codex",
        "CLAUDE.md": "See @docs/rules.md, and @AGENTS.override.md.\n`@quoted.md`\n```\n@quoted.md\n```\nme@quoted.md",
        "quoted.md": "no import",
        "docs/rules.md": "- @./more\\ rules.md#part @../CLAUDE.md",
        "docs/more rules.md": "more",
        ".claude/CLAUDE.md": "claude",
        ".claude/rules/deep/style.md": "style",
        ".claude/rules/api.md": "---\npaths:\n  - src/**/*.ts\n---\napi",
        "web/AGENTS.md": "web",
        "node_modules/x/AGENTS.md": "not ours",
    }
    everywhere = ["AGENTS.override.md", "CLAUDE.md", "docs/rules.md", "docs/more rules.md", ".claude/CLAUDE.md"]
    assert shown(tmp_path, files) == [
        *((name, "") for name in [*everywhere, ".claude/rules/deep/style.md"]),
        (".claude/rules/api.md", "src/**/*.ts"),
        ("web/AGENTS.md", "web/"),
    ]


def test_nothing_outside_the_repository_is_imported(tmp_path):
    write(tmp_path, {"secret.md": "secret"})
    folder = write(tmp_path / "shop", {".git/config": "secret"})
    (folder / "link.md").symlink_to("../secret.md")
    text = f"@../secret.md @{tmp_path}/secret.md @~/secret.md @link.md @.git/config @a\0b @{'x' * 5000}"
    assert shown(folder, {"CLAUDE.md": text}) == [("CLAUDE.md", "")]


def test_a_parts_guidance_holds_for_all_work_and_long_guidance_of_other_folders_is_only_named(tmp_path):
    files = {"AGENTS.md": "root", "a/CLAUDE.md": "a", "a/api/AGENTS.md": "api " * 2400, "b/AGENTS.md": "b " * 4500}
    assert shown(tmp_path, files, "a/api") == [("AGENTS.md", ""), ("a/CLAUDE.md", ""), ("a/api/AGENTS.md", "")]
    assert [each.path for each in fitted(every_file(tmp_path, "a/api"), 10_000).named] == ["b/AGENTS.md"]
