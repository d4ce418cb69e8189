"""npm, pnpm, yarn and Bun."""

import re
import shutil
from pathlib import Path

from core.work.repositories.stacks.project_files import Checkout, Stack, table

LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "bun": ("bun.lock", "bun.lockb"),
    "yarn": ("yarn.lock",),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
TEST_FILE = re.compile(r"(.*[._])?(test|spec)\.[cm]?[jt]sx?")
PNPM_FOR_LOCK = {"5": "7", "6": "8"}
NEEDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "workspaces")
FALLBACK_SCRIPTS = ("lint", "typecheck", "type-check", "check", "build")
PLACEHOLDER = re.compile(
    r"""no test specified|^\s*(echo\s+("[^"]*"|'[^']*'|[^&|;]*)\s*(&&|;)?\s*)?(exit \d|true)?\s*$"""
)


def node(checkout: Checkout) -> Stack | None:
    if not checkout.has("package.json"):
        return None
    manifest = checkout.json("package.json")
    tool, _ = _package_manager(_workspace_of(checkout) or checkout)
    setup, run = _commands(checkout)
    scripts = [name for name, text in table(manifest, "scripts").items() if does_something(text)]
    fallback = next((f"{run} run {name}" for name in FALLBACK_SCRIPTS if name in scripts), "")
    if not fallback and checkout.has("tsconfig.json") and "typescript" in table(manifest, "devDependencies"):
        fallback = f"{run} tsc --noEmit" if tool == "yarn" else "tsc --noEmit"
    if "test" in scripts:  # `bun test` is Bun's own runner, whatever the script says
        return Stack(setup, f"{run} run test" if tool == "bun" else f"{run} test", fallback)
    by_itself = f"{run} test" if tool == "bun" and has_test_files(checkout) else ""
    return Stack(setup, _workspace_tests(checkout, tool, run) or by_itself, fallback)


def has_lock(checkout: Checkout) -> bool:
    return any(checkout.has(*locks) for locks in LOCKS.values())


def has_test_files(checkout: Checkout) -> bool:
    return any(TEST_FILE.fullmatch(path.name) for path in checkout.files())


def run_command(checkout: Checkout) -> str:
    """The package manager, as a command that has no network calls it."""
    return _commands(checkout)[1]


def workspace_members(checkout: Checkout) -> list[str]:
    return checkout.glob("packages/*/package.json", "apps/*/package.json")[:100]


def does_something(script: object) -> bool:
    return isinstance(script, str) and not PLACEHOLDER.search(script[:1000].strip())


def _commands(checkout: Checkout) -> tuple[str, str]:
    """The set-up, and what scripts are run with."""
    if workspace := _workspace_of(checkout):
        setup, run = _commands(workspace)
        return checkout.from_outer(setup), run
    tool, version = _package_manager(checkout)
    if tool == "npm" and not any(map(checkout.json("package.json").get, NEEDS)):
        return "", "npm"
    return {"npm": _npm, "pnpm": _pnpm, "yarn": _yarn, "bun": _bun}[tool](checkout, version)


def _workspace_of(checkout: Checkout) -> Checkout | None:
    """The repository, if it installs this package along with its others."""
    outer = checkout.outer
    has_members = outer and (outer.has("pnpm-workspace.yaml") or outer.json("package.json").get("workspaces"))
    return outer if has_members and not has_lock(checkout) else None


def _package_manager(checkout: Checkout) -> tuple[str, str]:
    declared = str(checkout.json("package.json").get("packageManager"))
    if named := re.match(r"(npm|pnpm|yarn|bun)@(\d+(?:\.\d+){0,2})", declared):
        return named[1], named[2]
    unlocked = "pnpm" if checkout.has("pnpm-workspace.yaml") else "bun" if checkout.has("bunfig.toml") else "npm"
    return next((tool for tool, locks in LOCKS.items() if checkout.has(*locks)), unlocked), ""


def _npm(checkout: Checkout, version: str) -> tuple[str, str]:
    return "npm ci" if checkout.has(*LOCKS["npm"]) else "npm install --no-package-lock", "npm"


def _pnpm(checkout: Checkout, version: str) -> tuple[str, str]:
    install = "install --frozen-lockfile" if checkout.has("pnpm-lock.yaml") else "install --no-lockfile"
    if shutil.which("pnpm"):
        return f"pnpm {install}", "pnpm"
    lock = re.match(r"lockfileVersion: '?(\d+)", checkout.text("pnpm-lock.yaml"))
    return _through_npx(f"pnpm@{version or PNPM_FOR_LOCK.get(lock[1] if lock else '', '10')}", install)


def _bun(checkout: Checkout, version: str) -> tuple[str, str]:
    install = "install --frozen-lockfile" if checkout.has(*LOCKS["bun"]) else "install --no-save"
    return (f"bun {install}", "bun") if shutil.which("bun") else _through_npx(f"bun@{version or 1}", install)


def _yarn(checkout: Checkout, version: str) -> tuple[str, str]:
    berry_lock = re.search(r"^__metadata:\n\s+version: (\d+)", checkout.text("yarn.lock"), re.MULTILINE)
    is_berry = version.partition(".")[0] != "1" if version else bool(berry_lock)
    frozen = " --immutable" if is_berry else " --frozen-lockfile"
    install = "install" + (frozen if checkout.has("yarn.lock") else "")
    installed = shutil.which("yarn")
    # The classic program hands over to the one that the repository keeps; Corepack's fetches the one that it names.
    classic_will_do = not is_berry or "yarnPath" in checkout.text(".yarnrc.yml")
    if installed and (classic_will_do or (version and "corepack" in Path(installed).resolve().parts)):
        return f"yarn {install}", "yarn"
    if classic_will_do:
        return _through_npx("yarn@1", install)
    version = version or ("3" if berry_lock and berry_lock[1] in ("4", "5", "6") else "4")
    return _through_npx(f"@yarnpkg/cli-dist@{version}", install)


def _through_npx(package: str, install: str) -> tuple[str, str]:
    """For a machine without the tool: set-up leaves it in npm's cache, where the check finds it."""
    return f"npx -y {package} {install}", f"npx --offline {package}"


def _workspace_tests(checkout: Checkout, tool: str, run: str) -> str:
    members = workspace_members(checkout)
    if not any(does_something(table(checkout.json(name), "scripts").get("test")) for name in members):
        return ""
    if tool == "pnpm":
        return f"{run} -r test" if checkout.has("pnpm-workspace.yaml") else ""
    commands = {"npm": "npm test --workspaces --if-present", "bun": f"{run} run --filter '*' test"}
    return commands.get(tool, "") if checkout.json("package.json").get("workspaces") else ""
