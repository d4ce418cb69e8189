"""PHP, with Composer."""

from core.work.repositories.stacks.project_files import Checkout, Stack, table


def php(checkout: Checkout) -> Stack | None:
    if not checkout.has("composer.json"):
        return None
    manifest = checkout.json("composer.json")
    scripts, packages = table(manifest, "scripts"), table(manifest, "require") | table(manifest, "require-dev")
    run = "composer exec -- " if {"vendor-dir", "bin-dir"} & set(table(manifest, "config")) else "vendor/bin/"

    def script(*names: str) -> str:
        return next((f"composer run-script --timeout=0 {name}" for name in names if scripts.get(name)), "")

    test = script("test", "tests", "phpunit")
    if not test and "pestphp/pest" in packages:
        test = f"{run}pest"
    elif not test and checkout.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"):
        test = f"{run}phpunit" if any("phpunit" in name for name in packages) else "phpunit"
    elif not test and "phpunit/phpunit" in packages and checkout.tracks_any_in("tests"):
        test = f"{run}phpunit tests"
    return Stack("composer install --no-interaction", test, script("lint", "analyse", "phpstan"))
