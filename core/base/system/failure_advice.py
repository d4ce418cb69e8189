"""What a person can do about an error that was not written for them."""

import re

USUAL = "Try again, and if it happens again, run `pocketcrew doctor`."
_BY_WORDS = {
    r"No space left|Disk quota exceeded": "Free some disk space, and try again.",
    r"\[(remote )?rejected\]": "The remote refused the push: mend what it names, and try again.",
    r"dubious ownership": "The repository belongs to another user: run pocketcrew as that user.",
    r"\.lock'?: File exists|Another git process": (
        "Let the other git command finish, or remove the lock file that it left, and try again."
    ),
    r"Authentication failed|Permission denied \(|could not read (Username|Password)|Host key verif|error: 40[13]": (
        "Git could not sign in: make `git fetch` work in your repository without a prompt, and try again."
    ),
    r"Could not resolve|unable to access|Could not read from remote|got no answer|Connection (refused|timed out)": (
        "The remote could not be reached: check the network and the remote's address, and try again."
    ),
    r"couldn't find remote ref": "The remote has no such branch: push it, or choose one with `pocketcrew source set`.",
    r"index file (corrupt|smaller)": "Git's index is damaged: remove .git/index there, run `git reset`, and try again.",
    r"corrupt|bad object|is empty|unable to read|missing (blob|tree)": (
        "Run `git fsck` in your repository, and try again once it finds nothing."
    ),
    r"not a git repository|No such file": "Put back what has been moved or deleted, and try again.",
    r"Permission denied|Read-only file system|Operation not permitted": (
        "Let the user who runs pocketcrew write there, and try again."
    ),
    r"Too many open files|Cannot allocate memory|MemoryError": "Close some programs, and try again.",
}


def for_words(said: str) -> str:
    return next((advice for pattern, advice in _BY_WORDS.items() if re.search(pattern, said)), USUAL)
