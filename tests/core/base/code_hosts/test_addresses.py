import pytest

from core.base.code_hosts import addresses, host_list
from core.base.code_hosts.addresses import Pasted
from core.base.system.settings import Settings, with_values

OWN = {"gitea_url": "https://git.example:3000/tea/api/v1/", "gitlab_url": "https://git.example"}


@pytest.mark.parametrize(
    ("remote", "found"),
    [
        ("git@github.com:acme/shop.git", "GitHub acme/shop"),
        ("git@github.com-work:acme/shop.js", "GitHub acme/shop.js"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "GitHub acme/shop"),
        ("https://ann:token@GitHub.com/acme/shop/", "GitHub acme/shop"),
        ("https://git.example:443/acme/web/shop.git", "GitLab acme/web/shop"),
        ("ssh://git@git.example:2222/acme/web/shop.git", "GitLab acme/web/shop"),
        ("https://git.example:3000/tea/acme/shop.git", "Gitea acme/shop"),
        ("https://git.example:3000/acme/shop.git", None),
        ("https://github.com.example/acme/shop", None),
        ("https://github.com-work/acme/shop", None),
        ("/srv/github.com/acme/shop", None),
    ],
)
def test_a_remote_names_its_host_and_its_repository(remote, found, tmp_path):
    location = host_list.locate(with_values(Settings(home=tmp_path), OWN), remote)
    assert (location and f"{location.server.name} {location.repository}") == found


@pytest.mark.parametrize(
    ("text", "pasted"),
    [
        ("see https://www.github.com/a/b/pull/12/files", Pasted("github.com/a/b", 12, is_pull=True)),
        ("gitlab.com/a/b/c/-/merge_requests/3#note_1", Pasted("gitlab.com/a/b/c", 3, is_pull=True)),
        ("<https://gitlab.com/a/b/-/work_items/4>", Pasted("gitlab.com/a/b", 4, is_pull=False)),
        ("http://localhost:3000/tea/a/b/pulls/5 fix", Pasted("localhost:3000/tea/a/b", 5, is_pull=True)),
        ("https://codeberg.org/a/issues/issues/6", Pasted("codeberg.org/a/issues", 6, is_pull=False)),
    ],
)
def test_a_pasted_address_names_its_item(text, pasted):
    assert addresses.item_in(text) == pasted


def test_a_fork_is_reached_as_its_origin_is():
    assert addresses.of_fork("git@github.com-work:acme/shop.git", "acme/shop", "ann/shop-1") == (
        "git@github.com-work:ann/shop-1.git"
    )
