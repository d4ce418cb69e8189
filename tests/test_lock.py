"""The lock has a wheel of every package for each platform that the README names, so that nothing is compiled."""

import tomllib

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

from tests.paths import ROOT

PACKAGES = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
SPEECH_AND_MEANING = {"av", "ctranslate2", "faster-whisper", "onnxruntime", "tokenizers"}


def linux(machine):
    platforms = [f"manylinux_2_{minor}_{machine}" for minor in range(5, 29)]
    platforms += [f"manylinux1_{machine}", f"manylinux2014_{machine}"]
    return {"sys_platform": "linux", "platform_machine": machine, "platform_release": "6.1.0"}, platforms


def mac(version, machine):
    facts = {"sys_platform": "darwin", "platform_machine": machine, "platform_release": f"{version + 9}.6.0"}
    return facts, list(tags.mac_platforms((version, 0), machine))


# With the newest Python that deploy/start takes there.
MACHINES = {
    "Linux": (*linux("x86_64"), 14),
    "Linux on Arm": (*linux("aarch64"), 14),
    "macOS 14": (*mac(14, "arm64"), 14),
    "macOS 13": (*mac(13, "arm64"), 13),
    "an Intel Mac": (*mac(13, "x86_64"), 13),
}


def installed_on(facts):
    found, wanted = {}, [{"name": "pocketcrew", "extra": ["browser", "claude", "codex"]}]
    while wanted:
        entry = wanted.pop()
        key = entry["name"], *entry.get("extra", ())
        if key in found or not Marker(entry.get("marker", "python_version > '3'")).evaluate(facts):
            continue
        versions = [each for each in PACKAGES if each["name"] == entry["name"]]
        (found[key],) = [each for each in versions if entry.get("version", each["version"]) == each["version"]]
        wanted += found[key].get("dependencies", [])
        for extra in entry.get("extra", ()):
            wanted += found[key].get("optional-dependencies", {}).get(extra, [])
    return {each["name"]: each for each in found.values() if each["name"] != "pocketcrew"}


@pytest.mark.parametrize("machine", MACHINES)
def test_every_package_has_a_wheel_and_only_speech_and_meaning_are_ever_left_out(machine):
    facts, platforms, newest = MACHINES[machine]
    for minor in range(11, 16):
        fitting = {*tags.cpython_tags((3, minor), [f"cp3{minor}"], platforms)}
        fitting |= {*tags.compatible_tags((3, minor), f"cp3{minor}", platforms)}
        packages = installed_on(facts | {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.9"})
        for name, package in packages.items():
            built = [parse_wheel_filename(wheel["url"].rpartition("/")[2])[3] for wheel in package.get("wheels", [])]
            assert any(each & fitting for each in built), f"{name} {package['version']} on Python 3.{minor}"
        assert (packages.keys() >= SPEECH_AND_MEANING) == (minor <= newest), f"Python 3.{minor}"
