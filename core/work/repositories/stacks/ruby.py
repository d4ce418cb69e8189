"""Ruby, with Bundler."""

import re

from core.work.repositories.stacks.project_files import Checkout, Stack

# The machine's own gems cannot be written in the sandbox.
INSTALL = "bundle config set --local path .bundle/gems && bundle install"
_EVERY_TEST = """ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }'"""


def ruby(checkout: Checkout) -> Stack | None:
    has_gems = checkout.has("Gemfile", "gems.rb")
    if not (has_gems or checkout.has("Rakefile") or checkout.glob("*.gemspec")):
        return None
    lint = "rubocop" if has_gems and checkout.has(".rubocop.yml") else ""
    commands = [f"bundle exec {each}" if each and has_gems else each for each in (_test(checkout, has_gems), lint)]
    return Stack(INSTALL if has_gems else "", *commands)


def _test(checkout: Checkout, has_gems: bool) -> str:
    files = [path for path in checkout.files() if path.suffix == ".rb"]
    gems = "\n".join(map(checkout.text, ("Gemfile", "Gemfile.lock", "gems.rb", *checkout.glob("*.gemspec"))))
    has_specs = any(path.parts[0] == "spec" and path.stem.endswith("_spec") for path in files)
    has_tests = any(path.parts[0] == "test" for path in files)
    if has_specs and ("rspec" in gems or checkout.has(".rspec")):
        return "rspec"
    if has_tests and checkout.has("bin/rails"):
        return "rails test"
    has_rake = not has_gems or re.search(r"\brake\b", gems)
    if has_rake and re.search(r"TestTask|task[ (]+(:test\b|test:)", checkout.text("Rakefile")):
        return "rake test"
    return _EVERY_TEST if has_tests else ""
