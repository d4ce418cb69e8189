import pytest

from core.knowledge.index import file_urls


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:ann/shop.git", "https://github.com/ann/shop/blob/main/a%20%231.py#L7"),
        ("https://ann:secret@GitHub.com/ann/shop/", "https://github.com/ann/shop/blob/main/a%20%231.py#L7"),
        ("ssh://git@gitlab.com:22/a/b/shop.git", "https://gitlab.com/a/b/shop/-/blob/main/a%20%231.py#L7"),
        ("https://codeberg.org/ann/shop", "https://codeberg.org/ann/shop/src/branch/main/a%20%231.py#L7"),
        ("git@bitbucket.org:ann/shop.git", "https://bitbucket.org/ann/shop/src/main/a%20%231.py#lines-7"),
        ("https://github.com.example.org/ann/shop", ""),
        ("/srv/git/shop.git", ""),
        ("", ""),
    ],
)
def test_a_line_has_an_address_on_a_known_forge_only(remote, address):
    assert file_urls.address(remote, "main", "a #1.py", 7) == address
