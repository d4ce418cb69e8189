"""The hosts that ordinary installs download from. Nobody is asked about them, so they are for reading only."""

from collections.abc import Mapping

from core.base.sandbox import hosts
from core.base.sandbox.package_indexes import mirror_settings

REGISTRIES = (
    *("pypi.org", "pypi.python.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com"),
    *("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"),
    *("index.crates.io", "static.crates.io", "crates.io", "proxy.golang.org", "sum.golang.org"),
    *("repo.maven.apache.org", "repo1.maven.org", "maven.google.com"),
    *("plugins.gradle.org", "plugins-artifacts.gradle.org"),
    *("rubygems.org", "index.rubygems.org", "repo.packagist.org", "packagist.org", "api.nuget.org"),
    *("repo.hex.pm", "builds.hex.pm", "pub.dev"),
)
TOOLCHAINS = (
    *("nodejs.org", "unofficial-builds.nodejs.org", "www.python.org", "bootstrap.pypa.io", "releases.astral.sh"),
    *("static.rust-lang.org", "go.dev", "dl.google.com", "services.gradle.org", "downloads.gradle.org"),
    *("download.pytorch.org", "download-r2.pytorch.org", "binaries.prisma.sh", "downloads.sentry-cdn.com"),
    *("cdn.playwright.dev", "playwright.download.prss.microsoft.com", "download.cypress.io", "cdn.cypress.io"),
)
GITHUB = (
    *("github.com", "api.github.com", "codeload.github.com", "raw.githubusercontent.com"),
    *("objects.githubusercontent.com", "release-assets.githubusercontent.com"),
)
ONLY_UNDER = {
    "storage.googleapis.com": (
        *("/proxy-golang-org-prod/", "/chrome-for-testing-public/", "/chromium-browser-snapshots/"),
        *("/dart-archive/", "/flutter_infra_release/", "/dartlang-pub-"),
    )
}
"""Anybody can have a folder on such a host, and read in its logs what was asked for."""


def usual(variables: Mapping[str, str] = {}) -> tuple[str, ...]:
    """The well-known hosts, and the mirrors that the user's package managers or `variables` are set to."""
    return (*REGISTRIES, *TOOLCHAINS, *GITHUB, *ONLY_UNDER, *hosts.in_addresses(mirror_settings(variables)))
