"""Maven and Gradle. Each fetches a part only when it is used, so the set-up is a test run that matches no test."""

import os

from core.work.repositories.stacks.project_files import Checkout, Stack

_MAVEN_RUNS_NONE = "'-Dtest=*#none' -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
_GRADLE_RUNS_NONE = (
    'allprojects { tasks.withType(Test) { filter.includeTestsMatching "none"; filter.failOnNoMatchingTests = false } }'
)


def jvm(checkout: Checkout) -> Stack | None:
    has_gradle = checkout.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    if has_gradle and (checkout.has("gradlew") or not checkout.has("pom.xml")):
        gradle = f"{_program(checkout, 'gradlew', 'gradle/wrapper/gradle-wrapper.jar', 'gradle')} --no-daemon"
        setup = f"echo '{_GRADLE_RUNS_NONE}' > ~/fetch.gradle && {gradle} -I ~/fetch.gradle test"
        return Stack(setup, f"{gradle} --offline test")
    if checkout.has("pom.xml"):
        maven = f"{_program(checkout, 'mvnw', '.mvn/wrapper/maven-wrapper.properties', 'mvn')} -B"
        return Stack(f"{maven} -q test {_MAVEN_RUNS_NONE}", f"{maven} -o test")
    return None


def _program(checkout: Checkout, wrapper: str, its_part: str, installed: str) -> str:
    """A wrapper that was committed on Windows cannot be executed."""
    if not (checkout.has(wrapper) and checkout.has(its_part)):
        return installed
    return f"./{wrapper}" if os.access(checkout.folder / wrapper, os.X_OK) else f"bash {wrapper}"
