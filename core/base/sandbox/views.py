"""The part of the file system that one agent, or one check, may see."""

from dataclasses import dataclass
from pathlib import Path

from core.base.system.refusal import Refusal


@dataclass(frozen=True)
class Views:
    """File tools and the sandbox are both confined by this. Every path is absolute, with links resolved."""

    cwd: Path
    home: Path
    """HOME for commands. It is not the user's."""
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """The user's own checkouts: never shown as part of a view or a toolchain, and dropped from PATH."""

    def resolve(self, path: str, *, write: bool = False) -> Path:
        """Where `path` really leads, if that may be read, or written."""
        try:
            real = (self.cwd / path).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise Refusal(f"{path!r} is not a usable path: {error}.") from error
        roots = self.writable if write else self.writable + self.readable
        root = next((root for root in roots if real.is_relative_to(root)), None)
        if root is None or any(real.is_relative_to(each) and not root.is_relative_to(each) for each in self.hidden):
            allowed = ", ".join(map(str, roots)) or "none"
            raise Refusal(f"{path} is outside the folders that you may {'change' if write else 'read'}: {allowed}.")
        if write and ".git" in (part.lower() for part in real.relative_to(root).parts):
            raise Refusal(f"{path} is inside .git, which file tools do not change.")
        return real
