"""Cargo, Go and make."""

import re

from core.work.repositories.stacks.project_files import Checkout, Stack


def cargo(checkout: Checkout) -> Stack | None:
    if not checkout.has("Cargo.toml"):
        return None
    manifest = checkout.toml("Cargo.toml")
    is_workspace = "workspace" in manifest
    needs_crates = is_workspace or any(
        value for key, value in manifest.items() if re.search("dependencies|target", key)
    )
    fetch = "cargo fetch --locked" if checkout.has("Cargo.lock") else "cargo fetch"
    # With no tests, `cargo test` still builds.
    return Stack(fetch if needs_crates else "", "cargo test --offline" + (" --workspace" if is_workspace else ""))


def go(checkout: Checkout) -> Stack | None:
    if checkout.has("go.mod"):
        needs_modules = re.search(r"^[ \t]*(require|toolchain)\b", checkout.text("go.mod"), re.MULTILINE)
        is_vendored = checkout.has("vendor/modules.txt")
        return Stack("go mod download" if needs_modules and not is_vendored else "", "go test ./...")
    return Stack("go mod download", "go test $(go list -m -f '{{.Path}}/...')") if checkout.has("go.work") else None


def makefile_text(checkout: Checkout) -> str:
    return checkout.text("GNUmakefile") or checkout.text("makefile") or checkout.text("Makefile")


def make(checkout: Checkout) -> Stack:
    text = makefile_text(checkout)
    rules = (re.match(r"([^\s:=#][^:=#]*):(?!:*=)", line) for line in text.splitlines())
    targets = [
        name for rule in rules if rule for name in rule[1].split() if not name.startswith(".") and "%" not in name
    ]

    def first(*names: str) -> str:
        return next((f"make {name}" for name in names if name in targets), "")

    # A first target may as well deploy or print help: it counts as a build only where it plainly compiles.
    compiles = targets and targets[0] not in ("help", "install", "deploy", "clean", "run")
    build = (
        "make" if compiles and re.search(r"\$[({](CC|CXX)[)}]|^\t@?(g?cc|[cg]\+\+|clang)", text, re.MULTILINE) else ""
    )
    return Stack("", first("test", "tests", "check"), first("lint", "typecheck", "build", "all") or build)
