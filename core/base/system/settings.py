"""Settings: from the environment, then from config.toml in the state folder."""

import difflib
import os
import re
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from core.base.system import atomic_files
from core.base.system.refusal import Refusal

PREFIX = "POCKETCREW_"
LARGEST_CONFIG = 100_000
EngineName = Literal["builtin", "claude", "codex", "opencode", "antigravity", "muse", "acp"]
ENGINES: tuple[str, ...] = get_args(EngineName)


def _split_ids(value: object) -> object:
    return re.findall(r"""[^\s,;\[\]"']+""", str(value)) if isinstance(value, str | int) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, str_strip_whitespace=True, frozen=True)

    home: Path = Field(description="The state folder.")
    host: str = Field("127.0.0.1", description="The address that the web server listens on.")
    port: int = Field(7457, ge=0, le=65535, description="The web server's port; 0 takes any free one.")
    web_url: str = Field("", description="The address at which phones reach the web view, through a proxy.")
    hub: bool = Field(False, description="Whether the web server is also a mail hub for organisations, at `/hub`.")
    preview_url: str = Field("", description="The same for previews, on another host name, which may start with `*.`.")
    preview_port: int = Field(
        0, ge=0, le=65535, description="The port that previews are served on; 0 takes any free one."
    )
    browser_path: str = Field("", description="Chromium or Chrome, for agents and pictures; empty finds one.")
    previews_at_once: int = Field(2, ge=1, description="How many previews run at once.")
    preview_idle_seconds: float = Field(600, gt=0, description="How long a preview runs after its last request.")
    database_url: SecretStr | None = Field(None, description="An outside Postgres, in place of the embedded one.")
    engine: Annotated[EngineName, BeforeValidator(_lower)] = Field(
        "builtin", description=f"The engine that agents run on: {', '.join(f'`{name}`' for name in ENGINES)}."
    )
    account: Annotated[str, BeforeValidator(_lower)] = Field(
        "", description="The account that agents run on, in place of that engine's own."
    )
    model: str = Field("", description="The built-in engine's model.")
    model_url: str = Field("https://api.openai.com/v1", description="Its OpenAI-compatible `/v1` address.")
    model_key: SecretStr | None = Field(None, description="Its key, if the server wants one.")
    claude_model: str = Field("", description="Claude Code's model; empty for its own default.")
    claude_key: SecretStr | None = Field(None, description="An Anthropic key, in place of your Claude Code login.")
    claude_path: str = Field("", description="The `claude` program; empty for the one that the SDK brings.")
    codex_model: str = Field("", description="Codex's model; empty for its own default.")
    codex_path: str = Field("", description="The `codex` program; empty for the `codex` extra's, else the one on PATH.")
    acp_command: str = Field("", description="What starts the engine `acp`: any Agent Client Protocol agent.")
    acp_model: str = Field("", description="The model, when the engine is an ACP agent; empty for its own default.")
    permissions: Annotated[Literal["ask", "sandbox", "trust"], BeforeValidator(_lower)] = Field(
        "sandbox", description="`ask` before each command, run freely in the `sandbox`, or `trust` with no sandbox."
    )
    turns_at_once: int = Field(4, ge=1, description="How many turns run at once.")
    checks_at_once: int = Field(0, ge=0, description="How many checks run at once; 0 follows the cores and memory.")
    drain_seconds: float = Field(60, ge=0, description="How long running turns get to finish after SIGTERM.")
    network_seconds: float = Field(
        20, ge=1, description="How long Postgres and a machine wait for each other over a silent network."
    )
    worker_away_seconds: float = Field(
        120, gt=0, description="How long a worker is away before its agents move, or you are asked."
    )
    requests_per_turn: int = Field(100, ge=1, description="Model requests in one turn before a person is asked.")
    silent_seconds: float = Field(600, gt=0, description="How long an engine may be silent before its turn is ended.")
    command_seconds: float = Field(600, gt=0, description="The time limit of an agent's command.")
    check_seconds: float = Field(1800, gt=0, description="The time limit of a set-up or check command.")
    command_memory_mb: int = Field(
        0, ge=0, le=10**9, description="The memory that one command may take; 0 is half of the machine's."
    )
    command_processes: int = Field(
        0, ge=0, le=10**6, description="Its processes and threads; 0 is 256 for each core, and at least 2,048."
    )
    command_disk_mb: int = Field(
        0, ge=0, le=10**9, description="What it may write; 0 is half of what is free. 1 GB is always left."
    )
    ask_wait_seconds: float = Field(600, ge=0, description="How long an outside engine stays up for an open ask.")
    keep_awake: bool = Field(True, description="Whether the machine is kept from idle sleep while on mains power.")
    retention_days: int = Field(
        0, ge=0, le=36500, description="After how many days old events and transcripts are deleted; 0 keeps them."
    )
    forge_url: str = Field("", description="An OpenAI-compatible `/v1` address, in place of the Forge's own server.")
    forge_model: str = Field("", description="The model at that address; empty for the first that it lists.")
    forge_key: SecretStr | None = Field(None, description="Its key, if the server wants one.")
    forge_seconds: float = Field(300, gt=0, description="How long the local model may take over a change.")
    forge_idle_seconds: float = Field(300, gt=0, description="How long the Forge's own server stays up after one.")
    embedding_model: str = Field(
        "Xenova/all-MiniLM-L6-v2", description="Search's ONNX model: a hub name, a folder, or `none` for words alone."
    )
    telegram_token: SecretStr | None = Field(None, description="The bot's token, from BotFather.")
    telegram_owners: Annotated[tuple[int, ...], NoDecode, BeforeValidator(_split_ids)] = Field(
        (), description="Owners' numeric Telegram ids, separated by commas."
    )
    telegram_api_url: str = Field("https://api.telegram.org", description="The root address of the Bot API server.")
    discord_token: SecretStr | None = Field(None, description="The Discord bot's token.")
    discord_owners: Annotated[tuple[int, ...], NoDecode, BeforeValidator(_split_ids)] = Field(
        (), description="Owners' numeric Discord ids, separated by commas."
    )
    discord_api_url: str = Field("https://discord.com", description="The root address of Discord's API, or of a proxy.")
    slack_bot_token: SecretStr | None = Field(None, description="The Slack app's bot token, which starts with `xoxb-`.")
    slack_app_token: SecretStr | None = Field(None, description="Its app-level token, which starts with `xapp-`.")
    slack_owners: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_ids)] = Field(
        (), description="Owners' Slack member ids, such as `U012AB3CD`, separated by commas."
    )
    slack_api_url: str = Field("https://slack.com", description="The root address of Slack's API, or of a proxy.")
    github_token: SecretStr | None = Field(None, description="A GitHub token, in place of `gh`'s login; or `none`.")
    github_api_url: str = Field("https://api.github.com", description="The root address of GitHub's API.")
    github_seconds: float = Field(
        45, gt=0, description="How often pull requests and labelled issues are looked at, on any code host."
    )
    gitlab_token: SecretStr | None = Field(None, description="A GitLab token with the scope `api`.")
    gitlab_url: str = Field("https://gitlab.com", description="The root address of your GitLab.")
    gitea_token: SecretStr | None = Field(None, description="A token of your Gitea or Forgejo.")
    gitea_url: str = Field("", description="The root address of that server, such as https://codeberg.org.")
    whisper_model: str = Field(
        "Systran/faster-whisper-small", description="The model that transcribes speech: a hub name or a folder."
    )
    whisper_device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(_lower)] = Field(
        "auto", description="`auto` tries a GPU if one is seen, `cuda` tries one anyway, and `cpu` leaves it alone."
    )
    whisper_idle_seconds: float = Field(300, ge=1, description="How long that model stays in memory after a note.")
    speech_url: str = Field(
        "https://speech.platform.bing.com", description="The root address of the online voices, or of a proxy."
    )
    speech_program: str = Field("", description="A command that is the on-device voice, in place of the system's.")

    @field_validator(
        *("model_url", "telegram_api_url", "discord_api_url", "slack_api_url"),
        *("github_api_url", "gitlab_url", "gitea_url", "speech_url", "forge_url"),
    )
    @classmethod
    def _web_address(cls, value: str, info: ValidationInfo) -> str:
        may_be_empty = info.field_name in ("forge_url", "gitea_url")
        if (value or not may_be_empty) and not re.match(r"https?://[^/\s]+\S*$", value):
            raise ValueError("it should be an address that starts with http:// or https://")
        if info.field_name in ("gitlab_url", "gitea_url"):  # their docs give the API's address
            return re.sub(r"/api/v[14]$", "", value.rstrip("/"))
        return value.rstrip("/")

    @field_validator("slack_owners")
    @classmethod
    def _member_ids(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[UW][A-Z0-9]{2,}", each) for each in value):
            raise ValueError("it should be member ids such as U012AB3CD, from Copy member ID on a Slack profile")
        return value

    @field_validator("web_url")
    @classmethod
    def _root_address(cls, value: str) -> str:
        if value and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", value, re.IGNORECASE):
            raise ValueError("it should be an address with no path, such as https://crew.example.com")
        return value.rstrip("/").lower()

    @field_validator("preview_url")
    @classmethod
    def _root_pattern(cls, value: str) -> str:
        cls._root_address(value.replace("://*.", "://any.", 1))
        return value.rstrip("/").lower()

    @field_validator("home")
    @classmethod
    def _absolute(cls, value: Path) -> Path:
        return value.expanduser().resolve()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @property
    def has_chat(self) -> bool:
        return bool(self.telegram_token or self.discord_token or self.slack_bot_token or self.slack_app_token)

    def secrets(self) -> list[str]:
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


def revealed(secret: SecretStr | None) -> str:
    return secret.get_secret_value().strip() if secret else ""


def with_values(settings: Settings, values: dict[str, str]) -> Settings:
    """A copy with these in place, checked as if they had been read, and whatever the environment says."""
    copy = settings.model_copy()
    try:
        for name, value in values.items():
            Settings.__pydantic_validator__.validate_assignment(copy, name, value)
    except ValidationError as error:
        raise Refusal(f"{_cause(error).capitalize()}.") from None
    return copy


def state_folder() -> Path:
    return Path(os.environ.get(f"{PREFIX}HOME") or usual_state_folder()).expanduser().resolve()


def usual_state_folder() -> Path:
    """macOS's own place has a space in its name, which breaks many a Makefile in a clone. One that is there stays."""
    platforms_own = platformdirs.user_data_path("pocketcrew")
    is_avoided = sys.platform == "darwin" and not platforms_own.exists()
    return Path.home() / ".local/share/pocketcrew" if is_avoided else platforms_own


def load_settings() -> Settings:
    home = state_folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"The state folder {home} cannot be made ({error.strerror}): set {PREFIX}HOME.") from None
    values = _read_config(home / "config.toml")
    values["home"] = home
    try:
        return Settings(**values)
    except ValidationError as error:
        raise Refusal(_explain(error, home / "config.toml")) from None


def save_settings(home: Path, values: dict[str, str]) -> None:
    """Write `values` to config.toml, keeping the rest of it. An empty value removes its setting."""
    import tomlkit

    path = home / "config.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig")) if path.exists() else tomlkit.document()
    for key in [key for key in document if _setting_name(key) in values]:
        del document[key]
    document.update({name: value for name, value in values.items() if value})
    atomic_files.write(path, tomlkit.dumps(document), atomic_files.PRIVATE)


def saved_settings(home: Path) -> dict[str, str]:
    """What config.toml says, as `save_settings` takes it."""
    return {name: str(value) for name, value in _read_config(home / "config.toml").items()}


def _setting_name(key: str) -> str:
    return key.lower().replace("-", "_").removeprefix(PREFIX.lower())


def _read_config(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_CONFIG:
            raise Refusal(f"{path} is over {LARGEST_CONFIG // 1000} kB, so it is no file of settings: move it away.")
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        form = 'name = "value", with straight quotes and plain spaces'
        raise Refusal(f"{path} cannot be read: {error}. Each line should look like {form}.") from None
    except (ValueError, RecursionError):
        raise Refusal(f"{path} has a value that is nested too deeply, or a number of thousands of digits.") from None
    given = [(_setting_name(key), value) for key, value in document.items() if value != ""]
    if twice := [name for name, count in Counter(name for name, _ in given).items() if count > 1]:
        raise Refusal(f"{path} sets {twice[0]} twice, in different spellings: keep one.")
    return dict(given)


def _explain(error: ValidationError, path: Path) -> str:
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        near = difflib.get_close_matches(name, Settings.model_fields, n=1)
        return f"{path} has an unknown setting, {name}" + (f": did you mean {near[0]}?" if near else ".")
    variable = PREFIX + name.upper()
    where = variable if os.environ.get(variable) else f"{name} in {path}"
    return f"{where} is not valid: {_cause(error)}."


def _cause(error: ValidationError) -> str:
    return error.errors()[0]["msg"].removeprefix("Value error, ")
