"""The six pages about a source as a whole."""

import posixpath
import re
from collections import Counter

from core.base.system.text_length import counted
from core.knowledge.generated import file_pages
from core.knowledge.generated.source_map import Atlas, bullets, code, described, paragraphs, section
from core.knowledge.outlines import languages, prose
from core.knowledge.outlines.shapes import Import, Manifest
from core.knowledge.source_files.skip_rules import is_doc
from core.knowledge.wiki import markup, titles
from core.knowledge.wiki.generated import Draft

MOST_LISTED = 40
MOST_DEPENDENCIES = 150

_TOOLS = {
    r"tox\.ini": "tox",
    r"noxfile\.py": "nox",
    r"conftest\.py|pytest\.ini": "pytest",
    r"setup\.(py|cfg)": "setuptools",
    r"tsconfig\.json": "the TypeScript compiler",
    r"\.?eslint.*": "ESLint",
    r"\.prettierrc.*": "Prettier",
    r"vite\.config\.\w+": "Vite",
    r"vitest\.config\.\w+": "Vitest",
    r"jest\.config\.\w+": "Jest",
    r"next\.config\.\w+": "Next.js",
    r"webpack\.config\.\w+": "webpack",
    r"CMakeLists\.txt": "CMake",
    r"meson\.build": "Meson",
    r"MODULE\.bazel": "Bazel",
    r"\.golangci\.\w+": "golangci-lint",
    r"(docker-)?compose\.ya?ml": "Docker Compose",
    r"\.pre-commit-config\.yaml": "pre-commit",
    r"\.gitlab-ci\.yml": "GitLab CI",
    r"mkdocs\.yml": "MkDocs",
}
_FACE = re.compile(r"(src/|lib/)?((index|main)\.[cm]?[jt]sx?|lib\.rs|\w+/__init__\.py)")
_HOW_TO = re.compile(r"\b(build|compil|test|develop)", re.IGNORECASE)


def every(atlas: Atlas, summaries: dict[str, str]) -> list[Draft]:
    """`summaries` has those of the files in the atlas's top folders."""
    counts = Counter(filter(None, map(languages.of, atlas.paths)))
    parts = {
        "stack": _stack(atlas, counts),
        "layout": _layout(atlas, summaries),
        "entry points": _entry_points(atlas) or "None was found.",
        "build and test": _building(atlas) or "No command to build or test it was found.",
        "dependencies": _dependencies(atlas) or "No file that declares dependencies was found.",
    }
    texts = {subject: paragraphs(text, f"Part of [[{atlas.overview()}]].") for subject, text in parts.items()}
    texts[""] = _overview(atlas, counts, list(parts))
    return [Draft(atlas.overview(subject), "overview", "", text) for subject, text in texts.items()]


def _overview(atlas: Atlas, counts: Counter[str], subjects: list[str]) -> str:
    declared = [each.description for path, each in _manifests(atlas) if "/" not in path]
    read = [outline.summary for path, outline in atlas.notable.items() if path.lower().startswith("readme")]
    mostly = " and ".join(name for name, count in counts.most_common(2) if count * 5 > counts.total())
    docs = sorted(filter(is_doc, atlas.paths), key=lambda path: (path.startswith("."), path.count("/"), path))
    return paragraphs(
        " ".join(max(["", *declared[:1], *read[:1]], key=len).split()),
        f"An overview of {atlas.source.name}: {_files(len(atlas.paths))}" + (f", mostly {mostly}." if mostly else "."),
        bullets([f"[[{atlas.overview(subject)}]]" for subject in subjects], MOST_LISTED),
        section(
            "Its own docs", bullets([atlas.link(path) for path in docs[:MOST_LISTED]] + docs[MOST_LISTED:], MOST_LISTED)
        ),
    )


def _stack(atlas: Atlas, counts: Counter[str]) -> str:
    names = "\n".join({path.rpartition("/")[2] for path in atlas.paths if path.count("/") < 2})
    tools = [tool for pattern, tool in _TOOLS.items() if re.search(f"^({pattern})$", names, re.MULTILINE)]
    tools += ["GitHub Actions"] if ".github/workflows" in atlas.children else []
    projects = [
        described(f"{each.ecosystem} ({code(path)})", ", ".join(filter(None, [each.name, each.runtime])))
        for path, each in _manifests(atlas)
    ]
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return paragraphs(
        f"The languages and tools of {atlas.source.name}. Its libraries are in [[{atlas.overview('dependencies')}]].",
        section("Languages", bullets([f"{name}: {_files(counts[name])}" for name in ranked], MOST_LISTED)),
        section("Projects", bullets(projects, MOST_LISTED)),
        section("Tools", bullets(tools, MOST_LISTED)),
    )


def _layout(atlas: Atlas, summaries: dict[str, str]) -> str:
    lines = [
        "  " * folder.count("/")
        + described(
            f"- {atlas.link(folder, posixpath.basename(folder))} ({_files(size)})",
            prose.first_sentence(file_pages.summary_of(folder, summaries)),
        )
        for folder, size in atlas.top_folders.items()
    ]
    return paragraphs(section("Folders", "\n".join(lines)), section("Files", file_pages.files_in(atlas, "", summaries)))


def _entry_points(atlas: Atlas) -> str:
    declared = [
        f"{code(name)}: {_target(atlas, path, each, target)}, declared in {code(path)}"
        for path, each in _manifests(atlas)
        for name, target in each.entry_points.items()
    ]
    programs = [described(atlas.link(path), each.summary) for path, each in atlas.notable.items() if each.is_program]
    faces = sorted(path for path in atlas.paths if _FACE.fullmatch(path) and not languages.is_test(path))
    return paragraphs(
        section("Declared", bullets(declared, MOST_LISTED)),
        section("Where importing it starts", bullets(list(map(atlas.link, faces)), MOST_LISTED)),
        section("Files that run", bullets(programs, MOST_LISTED)),
    )


def _target(atlas: Atlas, path: str, manifest: Manifest, target: str) -> str:
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    module = Import([target.partition(":")[0].replace(".", "/")], "search")
    found = atlas.linker.targets(f"{path}.py", [module]) if manifest.ecosystem == "Python" else []
    return (
        f"{code(target)} in {atlas.link(found[0])}"
        if found
        else atlas.link(beside)
        if atlas.has_page(beside)
        else code(target)
    )


def _building(atlas: Atlas) -> str:
    source = atlas.source
    ours = [
        f"{name}: {code(command)}" for name, command in (("Set-up", source.setup), ("Check", source.check)) if command
    ]
    declared: dict[str, str] = {}
    for path, each in _manifests(atlas):
        lines = [described(code(typed), runs and code(runs)) for typed, runs in each.commands.items()]
        declared.setdefault(bullets(lines, MOST_LISTED), path)  # the members of a workspace repeat one another
    flows = sorted(atlas.children.get(".github/workflows", ()))
    return paragraphs(
        section("What pocketcrew runs", bullets(ours, MOST_LISTED)),
        *(section(f"From {code(path)}", text) for text, path in list(declared.items())[:MOST_LISTED]),
        *(_advice(atlas, path, outline.text) for path, outline in atlas.notable.items() if outline.text),
        section("Continuous integration", bullets(list(map(code, flows)), MOST_LISTED)),
    )


def _advice(atlas: Atlas, path: str, text: str) -> str:
    headings = [heading for heading in markup.headings(text)[1:] if _HOW_TO.search(heading)][:3]
    links = [str(markup.Link(atlas.title(path), label=name, heading=name)) for name in map(titles.linkable, headings)]
    return section(f"In {code(path)}", bullets(links, MOST_LISTED))


def _dependencies(atlas: Atlas) -> str:
    sections = [
        section(f"{code(path)}: {group}", bullets(list(map(code, names)), MOST_DEPENDENCIES))
        for path, each in _manifests(atlas)
        for group, names in each.dependencies.items()
        if names
    ]
    rest = f"{len(sections) - MOST_LISTED} more lists are left out." if len(sections) > MOST_LISTED else ""
    return paragraphs(*sections[:MOST_LISTED], rest)


def _manifests(atlas: Atlas) -> list[tuple[str, Manifest]]:
    return [
        (path, each.manifest) for path, each in atlas.notable.items() if each.manifest and not languages.is_test(path)
    ]


def _files(count: int) -> str:
    return counted(count, "file")
