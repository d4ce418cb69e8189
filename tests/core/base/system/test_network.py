import ssl
from pathlib import Path

import certifi
import pytest

from core.base.system.network import is_loopback, is_on_the_internet, ssl_context
from core.base.system.refusal import Refusal


@pytest.fixture
def certificates(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    ssl_context.cache_clear()
    yield tmp_path / "own.pem"
    ssl_context.cache_clear()


@pytest.mark.parametrize("host", ["localhost:80", "LOCALHOST.", "127.0.0.2", "[::1]:8", "[::ffff:127.0.0.1]"])
def test_this_machine_is_loopback_under_any_name(host):
    assert is_loopback(f"http://{host}/v1")


@pytest.mark.parametrize(
    "host", ["example.com", "127.0.0.1.example.com", "localhost@example.com", "192.0.2.1", "[", ""]
)
def test_nothing_else_is_loopback(host):
    assert not is_loopback(f"http://{host}/v1")


def test_one_context_trusts_just_the_named_certificates(certificates):
    certificates.write_text(Path(certifi.where()).read_text().partition(ssl.PEM_FOOTER)[0] + ssl.PEM_FOOTER + "\n")
    assert len(ssl_context().get_ca_certs()) == 1
    assert ssl_context() is ssl_context()


def test_a_missing_certificate_file_is_named(certificates):
    with pytest.raises(Refusal, match="SSL_CERT_FILE"):
        ssl_context()


def test_private_networks_and_tailnets_are_not_the_internet():
    """These are numbers, so nothing is looked up or called."""
    hosts = ["127.0.0.1", "[::1]", "192.168.1.5", "100.101.1.2", "1.2.3.4"]
    assert [host for host in hosts if is_on_the_internet(f"http://{host}:7370")] == ["1.2.3.4"]
