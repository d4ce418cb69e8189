"""What `deploy/test --quick` chooses."""

import subprocess
import sys

import pytest

from tests.paths import ROOT


@pytest.mark.heavy
def test_every_subject_has_quick_tests_in_its_own_folder_or_is_imported_by_some():
    command = [sys.executable, "-m", "pytest", "--quick", "--collect-only", "--quiet", "-p", "no:cacheprovider"]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    files = {ROOT / line.partition("::")[0] for line in listed.splitlines() if "::" in line}
    text = "".join(file.read_text() for file in files)

    def is_covered(subject):
        mirror = ROOT / "tests" / subject
        if any(mirror.rglob("test_*.py")):
            return any(file.is_relative_to(mirror) for file in files)
        return f"from {'.'.join(subject.parts)}" in text

    packages = ("bot/*/__init__.py", "core/*/*/__init__.py", "webview/__init__.py")
    subjects = [file.parent.relative_to(ROOT) for pattern in packages for file in ROOT.glob(pattern)]
    assert len(subjects) > 30
    assert [str(subject) for subject in subjects if not is_covered(subject)] == []
