"""The command that serves a source's web app on $PORT, worked out from its files. Nothing of the repository's is run.

It runs after the set-up, with no network.
"""

import re
import shlex
from pathlib import Path

from core.work.repositories.stacks import node
from core.work.repositories.stacks.project_files import Checkout, table

SCRIPTS = ("dev", "start", "serve", "develop")
TAKES_A_PORT = re.compile(
    r"(vite(?! (build|preview))|next(?! (build|start))|nuxt(?! (build|start|generate))|parcel(?! (build|watch))"
    r"|(nuxi|astro|react-router|vitepress|svelte-kit|rsbuild) dev|remix vite:dev"
    r"|(ng|vue-cli-service|webpack|rspack) serve|webpack-dev-server|gatsby develop|docusaurus start"
    r"|(@11ty/)?eleventy(?=.*--serve)|http-server)(?= |$)"
)
READS_THE_PORT = re.compile(r"(react-scripts|craco|react-app-rewired) start\b")
BEFORE_A_PROGRAM = re.compile(r"^((\w+=\S*|cross-env|npx) +)+")
NODE_SERVERS = ("express", "fastify", "koa", "hono", "@hapi/hapi", "@nestjs/core")
NODE_MAINS = tuple(
    f"{folder}{name}.{suffix}"
    for folder in ("", "src/")
    for name in ("server", "app", "index", "main")
    for suffix in ("js", "mjs", "ts")
)
PYTHON_MAINS = ("app.py", "main.py", "wsgi.py", "server.py", "streamlit_app.py", "app/main.py", "app/__init__.py")


def detect_preview(folder: Path, tracked: frozenset[str] | None = None, part: str = "") -> str:
    """Empty if it is no web app that we know. For a `part` of the repository, the nearest app from there upwards."""
    whole = Checkout(folder, tracked)
    for each in [Path(part), *Path(part).parents][:-1]:
        if command := _of(whole.inside(str(each))):
            return f"cd {shlex.quote(f'./{each}')} && {command}"
    return _of(whole)


def _of(checkout: Checkout) -> str:
    """A server's framework comes first, since its package.json only builds its scripts and styles."""
    stacks = (_django, _rails, _laravel, _python_app, _node, _site_generator, _static_files)
    return next(filter(None, (stack(checkout) for stack in stacks)), "")


def _django(checkout: Checkout) -> str:
    if "DJANGO_SETTINGS_MODULE" not in checkout.text("manage.py"):
        return ""
    settings = "".join(map(checkout.text, checkout.glob("*/settings.py", "*/settings/*.py")))
    # Only a database in the checkout itself is ours to migrate.
    has_own_file = re.search(r"""["']NAME["']: *(BASE_DIR */|os\.path\.join\(BASE_DIR)""", settings)
    is_own = has_own_file and not re.search(r"postg|mysql|oracle|DATABASE_URL|database_url|env\.db", settings)
    serve = "python manage.py runserver --noreload $PORT"
    return f"python manage.py migrate && {serve}" if is_own else serve


def _rails(checkout: Checkout) -> str:
    return "bundle exec rails server -p $PORT" if checkout.has("bin/rails") and checkout.has("config.ru") else ""


def _laravel(checkout: Checkout) -> str:
    return "php artisan serve --port $PORT" if checkout.has("artisan") and checkout.has("public/index.php") else ""


def _python_app(checkout: Checkout) -> str:
    for name in PYTHON_MAINS:
        text, module = checkout.text(name), name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if app := re.search(r"(?m)^(\w+)(?:: *\w+)? *= *(?:fastapi\.)?(?:FastAPI|Starlette|Litestar)\(", text):
            return f"python -m uvicorn {module}:{app[1]} --port $PORT"
        if re.search(r"= *(flask\.)?Flask\(", text):
            return f"python -m flask --app {module} run --port $PORT"
        if re.search(r"(?m)^import streamlit\b", text):
            return f"python -m streamlit run {name} --server.port $PORT --server.headless true"
    return ""


def _node(checkout: Checkout) -> str:
    manifest = checkout.json("package.json")
    scripts = table(manifest, "scripts")
    for name in (name for name in SCRIPTS if node.does_something(scripts.get(name))):
        run = node.run_command(checkout)
        last = BEFORE_A_PROGRAM.sub("", scripts[name][:1000].rpartition("&&")[2].strip())
        if TAKES_A_PORT.match(last) and not re.search(r"[&|;]", last):
            return f"{run} run {name}{' --' if run == 'npm' else ''} --port $PORT"
        if READS_THE_PORT.match(last):
            return f"CI=true BROWSER=none {run} run {name}"
    is_a_server = any(name in table(manifest, "dependencies") for name in NODE_SERVERS)
    if is_a_server and any("process.env.PORT" in checkout.text(name) for name in (*NODE_MAINS, "bin/www")):
        usable = (name for name in SCRIPTS if node.does_something(scripts.get(name)))
        return next((f"{node.run_command(checkout)} run {name}" for name in usable), "")
    return ""


def _site_generator(checkout: Checkout) -> str:
    if checkout.has("hugo.toml", "hugo.yaml"):
        return "hugo server --port $PORT"
    if checkout.has("_config.yml") and re.search("jekyll|github-pages", checkout.text("Gemfile")):
        return "bundle exec jekyll serve --port $PORT"
    if checkout.has("mkdocs.yml") and "mkdocs" in checkout.text("requirements.txt"):
        return "python -m mkdocs serve --dev-addr 127.0.0.1:$PORT"
    return ""


def _static_files(checkout: Checkout) -> str:
    """Not a page that something has to build first."""
    if "build" in table(checkout.json("package.json"), "scripts") or checkout.has("_config.yml"):
        return ""
    serve = "python3 -m http.server --bind 127.0.0.1 $PORT"
    if checkout.has("index.html"):
        return serve
    return f"{serve} --directory public" if checkout.has("public/index.html") else ""
