"""Keys in added lines, and added packages. The keys are made up when the tests run."""

import random
import string

import pytest

from tests.core.work.proof.inspection.changes import read


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKEN = "ghp_" + made_up(36)
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{made_up(64)}\n{made_up(63)}\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("path", "line", "kind"),
    [
        ("app.py", f'TOKEN = "{TOKEN}"', "GitHub Token"),
        ("app.py", f'TOKEN = "{TOKEN}"  # pragma: allowlist secret', "GitHub Token"),
        ("tests/test_app.py", f'TOKEN = "{TOKEN}"', "GitHub Token"),
        ("README.md", f"Use {TOKEN}.", "GitHub Token"),
        ("app.js", f"const id = 'AKIA{made_up(16, string.ascii_uppercase + '234567')}'", "AWS Access Key"),
        (".env", f"KEY=sk-ant-api03-{made_up(93)}", "Anthropic API Key"),
        ("README.md", f"Use xapp-1-A0123-4567-{made_up(64, '0123456789abcdef')}.", "Slack Token"),
        (".env", f"SERVICE_TOKEN={made_up(32)}", "Password or key"),
        ("app.py", f'api_key = "{made_up(32, "0123456789abcdef")}"', "Password or key"),
        ("app.py", f'URL = "postgres://app:{made_up(20)}@db.internal/app"', "Password in an address"),
        ("deploy/id_rsa", PEM, "Private Key"),
    ],
)
def test_a_key_is_found_and_its_value_is_not_kept(path, line, kind):
    findings = read({path: "\n"}, {path: f"\n{line}\n"})
    assert [(each.path, each.line, each.kind) for each in findings.secrets] == [(path, 2, kind)]
    assert line[-25:-5] not in repr(findings)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("package-lock.json", f'"integrity": "sha512-{made_up(86)}=="'),
        ("uv.lock", f'hash = "sha256:{made_up(64, "0123456789abcdef")}"'),
        ("app.py", f'COMMIT = "{made_up(40, "0123456789abcdef")}"'),
        ("app.py", 'KEY = "AKIA' + 'IOSFODNN7EXAMPLE"'),
        ("app.py", f'TOKEN = "ghp_{"x" * 36}"'),
        ("app.py", 'TOKEN = "ghp_' + 'abcdefghijklmnopqrstuvwxyz0123456789"'),
        ("app.py", 'password = os.environ["DATABASE_PASSWORD_2024"]'),
        ("app.py", 'SECRET_NAME = "my-service-secret-2024-v2"'),
        ("app.py", 'HEADER = "-----BEGIN RSA PRIVATE KEY-----"'),
        ("tests/test_app.py", f'password = "{made_up(24)}"'),
        ("tests/fixtures/server.key", PEM),
    ],
)
def test_what_only_looks_like_a_key_is_left_alone(path, line):
    assert read({}, {path: line}).secrets == ()


def test_a_key_that_was_there_before_may_move():
    assert read({"a.py": f"A = '{TOKEN}'"}, {"a.py": "", "b.py": f'B = "{TOKEN}"'}).secrets == ()


def test_an_assertion_that_is_quoted_does_not_give_a_key_away():
    path = "tests/test_app.py"
    findings = read({path: "def test_a(): assert f() == 1"}, {path: f"def test_a(): assert f() == '{TOKEN}'"})
    assert findings.weakened and TOKEN[:20] not in repr(findings)
    findings = read({"app.py": ""}, {"app.py": f"login('{TOKEN}')\nif key == '{TOKEN}' or other: pass"})
    assert findings.secrets and TOKEN[:20] not in repr(findings)


@pytest.mark.parametrize(
    ("path", "before", "after", "packages"),
    [
        ("package.json", '{"dependencies": {"a": "1"}}', '{"devDependencies": {"a": "2", "@b/c": "1"}}', ("@b/c",)),
        ("pyproject.toml", 'project.dependencies = ["A_b"]', 'project.dependencies = ["a-b>1", "c[d]>=2"]', ("c",)),
        ("requirements/dev.txt", "a==1\n", "a==2\nb >= 1  # why\n", ("b",)),
        ("setup.py", "setup(install_requires=['a'])", "setup(install_requires=['a', 'b[c]>1'])", ("b",)),
        ("Cargo.toml", "[dependencies]\n", '[dependencies]\nserde = { version = "1" }', ("serde",)),
        ("go.mod", "module m\n", "module m\nrequire example.com/a v1.0.0\n", ("example.com/a",)),
        ("package.json", "{}", "{", ()),
    ],
)
def test_added_packages(path, before, after, packages):
    assert read({path: before}, {path: after}).packages == packages
