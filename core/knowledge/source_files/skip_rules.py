"""The rules by which a file is left out of the knowledge base."""

import re

from core.base.system import text_files
from core.base.system.text import well_formed
from core.base.system.text_files import NotText

LARGEST_FILE = 500_000
LONGEST_PATH = 400
LONGEST_MEAN_LINE = 500
_HEAD = 8000

_FOLDERS = """
    .git .hg .svn .obsidian .trash node_modules bower_components vendor third_party site-packages .venv venv .tox
    __pycache__ .mypy_cache .pytest_cache .ruff_cache .next .nuxt .yarn .gradle .terraform __snapshots__ dist Pods
    .ssh .aws .gnupg .kube .azure .secrets .env"""
_ENDINGS = """
    png jpg jpeg gif webp avif heic bmp ico icns tif tiff svg psd pdf doc docx xls xlsx ppt pptx odt zip gz tgz bz2 xz
    zst 7z rar tar jar war whl egg class pyc pyo o a so dll dylib exe bin wasm woff woff2 ttf otf eot mp3 mp4 m4a ogg
    oga opus wav flac mov avi webm sqlite sqlite3 db npy npz pkl onnx pt parquet mo lock lockb map snap log
    pem key p8 p12 pfx jks keystore kdbx ppk gpg tfstate tfvars ovpn"""
_SKIPPED_FOLDERS, _SKIPPED_ENDINGS = frozenset(_FOLDERS.split()), frozenset(_ENDINGS.split())
_SECRET_NAME = re.compile(
    r"""\.env([._-].*)? | .*\.env | \.envrc | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd
    | \.git-credentials | id_(rsa|dsa|ecdsa|ed25519).* | kubeconfig | credentials | .*\.tfstate\.backup
    | (.*[._-])?(secrets?|credentials|service[-_]?account)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|properties)
    | \.?secrets?(\.txt)? | .*\.tfvars\.json | \.s3cfg | \.boto | \.my\.cnf | \.dockercfg | \.vault[-_](token|pass).*
    | (auth|token)\.json""",
    re.VERBOSE,
)
_SECRET_PATH = re.compile(r"(^|/)(\.docker/config\.json|secrets/([^/.]+|[^/]+\.(txt|json|ya?ml)))$")
_GENERATED_NAME = re.compile(
    r"""(package-lock|npm-shrinkwrap)\.json | pnpm-lock\.yaml | go(\.work)?\.sum | gradlew(\.bat)? | mvnw(\.cmd)?
    | \.ds_store | .*[.-]min\.(js|css) | .*\.pb\.(go|cc|h) | .*_pb2(_grpc)?\.pyi? | .*\.generated\.\w+""",
    re.VERBOSE,
)
_GENERATED_MARK = re.compile(
    r"^[ \t]*(#|//|/?\*|<!--|--|;).{0,200}?(@generated\b|generated\b.{0,200}\bdo not (edit|modify)"
    r"|do not (edit|modify)\b.{0,200}generated)",
    re.IGNORECASE | re.MULTILINE,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----(?s:.){0,300}?[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: "
    r"|AGE-SECRET-KEY-1[A-Z0-9]{58}"
)
_DOC_NAME = re.compile(r".*\.(md|markdown|mdx|rst|adoc)|(readme|changelog|changes|contributing|install)(\.txt)?")


def is_wanted(path: str) -> bool:
    """Judged by the path alone, so that most of what is skipped is never read."""
    *folders, name = path.split("/")
    name = name.lower()
    return not (
        len(path) > LONGEST_PATH
        or not _SKIPPED_FOLDERS.isdisjoint(folders)
        or ("." in name and name.rpartition(".")[2] in _SKIPPED_ENDINGS)
        or _SECRET_NAME.fullmatch(name)
        or _SECRET_PATH.search(path)
        or _GENERATED_NAME.fullmatch(name)
    )


def is_doc(path: str) -> bool:
    return bool(_DOC_NAME.fullmatch(path.rpartition("/")[2].lower()))


def has_private_key(text: str) -> bool:
    return ("KEY" in text or "PuTTY" in text) and bool(_PRIVATE_KEY.search(text))  # the first test is much quicker


def decoded(data: bytes) -> str | None:
    """Fit to be stored, with plain newlines. None for a binary file."""
    try:
        return well_formed(text_files.decode(data).text).replace("\r\n", "\n").replace("\r", "\n")
    except NotText:
        return None


def text_of(path: str, data: bytes) -> str | None:
    """None for a file whose content shows it to be oversized, binary, generated or secret."""
    text = decoded(data) if len(data) <= LARGEST_FILE else None
    if text is None:
        return None
    is_minified = not is_doc(path) and len(text) > _HEAD and len(text) / (text.count("\n") + 1) > LONGEST_MEAN_LINE
    return None if is_minified or _GENERATED_MARK.search(text[:1000]) or has_private_key(text) else text
