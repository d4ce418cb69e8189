"""What the files that describe a project declare: its name, dependencies, commands and entry points."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from core.knowledge.outlines.shapes import Manifest


def read(path: str, text: str) -> Manifest | None:
    reader = reader_of(path)
    return reader(text) if reader else None


def reader_of(path: str) -> Callable[[str], Manifest] | None:
    name = path.rpartition("/")[2]
    return next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)


def _pinned(table: dict[str, Any]) -> list[str]:
    versions = {name: wish.get("version", "") if isinstance(wish, dict) else wish for name, wish in table.items()}
    return [f"{name} {version}".strip() for name, version in versions.items()]


def _string(table: dict[str, Any], name: str) -> str:
    return value if isinstance(value := table.get(name), str) else ""


def _pyproject(text: str) -> Manifest:
    document = tomllib.loads(text)
    poetry = document.get("tool", {}).get("poetry", {})
    project = poetry | document.get("project", {})
    groups = {"runtime": project.get("dependencies", [])} | project.get("optional-dependencies", {})
    groups |= document.get("dependency-groups", {})
    groups |= {name: group.get("dependencies", {}) for name, group in poetry.get("group", {}).items()}
    return Manifest(
        "Python",
        _string(project, "name"),
        _string(project, "description"),
        f"Python {project['requires-python']}" if "requires-python" in project else "",
        {
            name: _pinned(group) if isinstance(group, dict) else [each for each in group if isinstance(each, str)]
            for name, group in groups.items()
        },
        entry_points={name: str(target) for name, target in project.get("scripts", {}).items()},
    )


def _requirements(text: str) -> Manifest:
    return Manifest(
        "Python", dependencies={"runtime": re.findall(r"^\w[\w.\[\],<>=!~*-]*(?![^\s;])", text, re.MULTILINE)}
    )


def _package(text: str) -> Manifest:
    package = json.loads(text)
    name, programs = _string(package, "name"), package.get("bin", {})
    groups = {"runtime": "dependencies", "development": "devDependencies", "peer": "peerDependencies"}
    runner = _string(package, "packageManager").partition("@")[0] or "npm"
    starts = ({name: programs} if isinstance(programs, str) else programs) | {"main": package.get("main")}
    return Manifest(
        "Node.js",
        name,
        _string(package, "description"),
        ", ".join(_pinned(package.get("engines", {}))),
        {group: _pinned(package.get(field, {})) for group, field in groups.items()},
        {f"{runner} run {script}": str(command) for script, command in package.get("scripts", {}).items()},
        {label: str(target) for label, target in starts.items() if target},
    )


def _cargo(text: str) -> Manifest:
    document = tomllib.loads(text)
    package = document.get("package", {})
    groups = {"runtime": "dependencies", "development": "dev-dependencies", "build": "build-dependencies"}
    return Manifest(
        "Rust",
        _string(package, "name"),
        _string(package, "description"),
        f"Rust {version}" if (version := _string(package, "rust-version")) else "",
        {group: _pinned(document.get(field, {})) for group, field in groups.items()}
        | {"workspace": _pinned(document.get("workspace", {}).get("dependencies", {}))},
        {"cargo build": "", "cargo test": ""},
        {str(each.get("name")): str(each.get("path", "src/main.rs")) for each in document.get("bin", [])},
    )


def _go(text: str) -> Manifest:
    said = dict(re.findall(r"^(module|go)[ \t]+\"?([^\s\"]+)", text, re.MULTILINE))
    direct = re.findall(r"^(?:require)?[ \t]+(\S+ v\S+)[ \t]*$", text, re.MULTILINE)
    return Manifest(
        "Go",
        said.get("module", ""),
        runtime=f"Go {said['go']}" if "go" in said else "",
        dependencies={"runtime": direct},
        commands={"go build ./...": "", "go test ./...": ""},
    )


def _maven(text: str) -> Manifest:
    project = ElementTree.fromstring(text)
    manifest = Manifest("Maven", project.findtext("{*}artifactId", ""), project.findtext("{*}description", ""))
    manifest.commands = {"mvn package": "", "mvn test": ""}
    for each in project.iterfind("{*}dependencies/{*}dependency"):
        group, name, version = (each.findtext(f"{{*}}{part}", "") for part in ("groupId", "artifactId", "version"))
        scope = each.findtext("{*}scope", "runtime")
        manifest.dependencies.setdefault(scope, []).append(f"{group}:{name} {version}".strip())
    return manifest


def _gradle(text: str) -> Manifest:
    manifest = Manifest("Gradle", commands={"gradle build": "", "gradle test": ""})
    for scope, name in re.findall(r"""^[ \t]*(\w+)[ (]+["']([\w.-]+:[^"'\s]+)["']""", text, re.MULTILINE):
        manifest.dependencies.setdefault(scope, []).append(name)
    return manifest


def _gems(text: str) -> Manifest:
    return Manifest("Ruby", dependencies={"runtime": re.findall(r"""^[ \t]*gem ["']([^"']+)""", text, re.MULTILINE)})


def _composer(text: str) -> Manifest:
    package = json.loads(text)
    groups = {"runtime": _pinned(package.get("require", {})), "development": _pinned(package.get("require-dev", {}))}
    return Manifest("PHP", _string(package, "name"), _string(package, "description"), dependencies=groups)


def _targets(program: str) -> Callable[[str], Manifest]:
    pattern = re.compile(
        r"^([a-zA-Z][\w-]*):(?!=).*(?:\n[ \t]+(?:@?echo|\$\(info)\b.*)*(?:\n[ \t]+@?(.*))?", re.MULTILINE
    )
    return lambda text: Manifest(program, commands={f"{program} {name}": run for name, run in pattern.findall(text)})


def _container(text: str) -> Manifest:
    said = dict(re.findall(r"^(FROM|CMD|ENTRYPOINT)[ \t]+(.+)", text, re.MULTILINE))
    return Manifest("Docker", runtime=said.pop("FROM", ""), entry_points=said)


_READERS: dict[str, Callable[[str], Manifest]] = {
    r"pyproject\.toml": _pyproject,
    r"requirements.*\.txt": _requirements,
    r"package\.json": _package,
    r"Cargo\.toml": _cargo,
    r"go\.mod": _go,
    r"pom\.xml": _maven,
    r"build\.gradle(\.kts)?": _gradle,
    r"Gemfile": _gems,
    r"composer\.json": _composer,
    r"(GNUm|M|m)akefile": _targets("make"),
    r"[Jj]ustfile": _targets("just"),
    r"(Docker|Container)file": _container,
}
