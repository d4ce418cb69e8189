import json

import pytest

from core.control.actions.admin import source_acts
from core.work.repositories.preview_detection import detect_preview


def package(dependencies=(), **scripts):
    return {"package.json": json.dumps({"scripts": scripts, "dependencies": dict.fromkeys(dependencies, "1")})}


MANAGE = {"manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')"}
OWN_FILE = "'NAME': BASE_DIR / 'db.sqlite3'"
RUNSERVER = "python manage.py runserver --noreload $PORT"
STATIC = "python3 -m http.server --bind 127.0.0.1 $PORT"
CASES = [
    (package(dev="vite", build="vite build") | {"index.html": ""}, "npm run dev -- --port $PORT"),
    (package(dev="prisma generate && NODE_ENV=x next dev --turbo", start="next start"), "npm run dev -- --port $PORT"),
    (package(["vue"], serve="vue-cli-service serve") | {"yarn.lock": ""}, "run serve --port $PORT"),
    (package(start="ng serve"), "npm run start -- --port $PORT"),
    (package(start="react-scripts start"), "CI=true BROWSER=none npm run start"),
    (package(["express"], start="node server.js") | {"server.js": "listen(process.env.PORT)"}, "npm run start"),
    (MANAGE | {"shop/settings.py": OWN_FILE} | package(dev="vite"), f"python manage.py migrate && {RUNSERVER}"),
    ({"app.py": "app = Flask(__name__)"}, "python -m flask --app app run --port $PORT"),
    ({"app/main.py": "api = FastAPI()"}, "python -m uvicorn app.main:api --port $PORT"),
    ({"bin/rails": "", "config.ru": ""}, "bundle exec rails server -p $PORT"),
    ({"index.html": ""}, STATIC),
    ({"public/index.html": ""}, f"{STATIC} --directory public"),
]
NO_APPS = [
    {"README.md": ""},
    package(dev="vitest"),
    package(dev="vite build --watch"),
    package(start="next start"),
    package(dev="vite & node api.js"),
    package(["express"], start="node server.js") | {"server.js": "listen(3000)"},
    package(build="rollup -c") | {"index.html": ""},
    {"package.json": '{"scripts": {"dev": 3}}'},
    {"package.json": "["},
]


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(("files", "command"), CASES)
def test_the_usual_stacks_are_served_on_the_port(tmp_path, files, command):
    assert detect_preview(written(tmp_path, files)).endswith(command)


@pytest.mark.parametrize("files", NO_APPS)
def test_what_would_not_serve_on_the_port_gets_no_command(tmp_path, files):
    assert detect_preview(written(tmp_path, files)) == ""


def test_a_database_that_may_be_the_users_own_is_not_migrated(tmp_path):
    settings = f"{OWN_FILE}\nif 'DATABASE_URL' in os.environ: ..."
    assert detect_preview(written(tmp_path, MANAGE | {"shop/settings.py": settings})) == RUNSERVER


def test_a_part_is_served_from_its_own_folder_and_untracked_files_do_not_count(tmp_path):
    written(tmp_path, {"web/index.html": ""})
    assert detect_preview(tmp_path, part="web") == f"cd ./web && {STATIC}"
    assert detect_preview(tmp_path, frozenset(), part="web") == ""


async def test_detection_follows_the_files_until_a_person_sets_the_command(crew):
    async def preview(**given):
        return (await source_acts.configure_source(crew.owner, crew.source, **given)).facts.preview

    assert await preview() == ""
    crew.repository.commit({"index.html": ""})
    assert await preview() == STATIC
    assert await preview(preview="") == await preview() == ""
