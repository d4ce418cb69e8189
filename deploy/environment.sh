# Makes the project's own virtual environment. Sourced by the scripts, which set `pc_root` first.
# It reports on stderr only, exports nothing and prefixes its names: the product gets the caller's environment as it was.

pc_venv="$pc_root/.venv"
pc_tools="$pc_root/.tools"
pc_uv_version=0.13.15
pc_oldest_uv_minor=9
pc_pythons="python3.13 python3.12 python3.11 python3.14"
pc_fetched="$pc_tools/python"
pc_fetched_python=3.13

fail() {
    echo "$*" >&2
    exit 1
}

refuse_native_windows() {
    case "$(uname -s)" in
    MINGW* | MSYS* | CYGWIN*)
        fail "On Windows pocketcrew runs inside WSL: run 'wsl --install' in an administrator's PowerShell," \
            "restart, open Ubuntu from the Start menu, then clone and start pocketcrew there." ;;
    esac
}

# python_between FIRST LAST NAME...   prints the first that is a CPython from 3.FIRST to 3.LAST
python_between() {
    pc_probe="import sys; assert (3, $1) <= sys.version_info[:2] <= (3, $2)
assert sys.implementation.name == 'cpython' and 't' not in sys.abiflags; print(sys.executable)"
    shift 2
    for pc_name; do
        "$pc_name" -I -c "$pc_probe" 2>/dev/null </dev/null && return
    done
    return 1
}

# One that can fetch uv and another Python.
any_python() {
    # shellcheck disable=SC2086
    python_between 8 99 "$pc_venv/bin/python" python3 $pc_pythons python3.15 python3.10 python3.9 python ||
        fail "pocketcrew needs some Python 3 to install itself: install it (apt install python3, or brew install python)."
}

# The first of these for which every package has a wheel. Intel Macs and macOS 13 lack some for 3.14.
python_fits() {
    case "$(uname -s) $(uname -m) $(uname -r)" in
    "Darwin x86_64 "* | "Darwin arm64 22."*) python_between 11 13 "$@" ;;
    *) python_between 11 14 "$@" ;;
    esac
}

# The environment's own comes first: any other would make uv build the environment anew.
find_python() {
    # shellcheck disable=SC2086
    python_fits "$pc_venv/bin/python" python3 $pc_pythons python && return
    [ -f "$pc_fetched/complete" ] || fetch_python >&2 </dev/null
    echo "$pc_fetched/bin/python"
}

fetch_python() {
    pc_python=$(any_python) || exit 1
    echo "No Python here has all the packages that pocketcrew needs, so $pc_fetched_python is fetched into $pc_fetched (once)..."
    rm -rf "$pc_fetched"
    run_uv run --quiet --no-project --isolated --python "$pc_python" --with 'py-rattler<1' \
        python -I "$pc_root/core/base/store/conda_forge.py" "$pc_fetched" "python=$pc_fetched_python" ||
        fail "Python could not be fetched from conda-forge: install Python $pc_fetched_python yourself, and run this again."
    touch "$pc_fetched/complete"
}

uv_is_recent() {
    pc_version=$("$1" --version 2>/dev/null) || return 1
    echo "$pc_version" | { IFS=' .' read -r _ major minor _ && [ "$((major * 1000 + minor))" -ge "$pc_oldest_uv_minor" ]; }
}

find_uv() {
    if uv_is_recent uv; then
        command -v uv
        return
    fi
    if ! uv_is_recent "$pc_tools/uv"; then
        pc_python=$(any_python) || exit 1
        "$pc_python" -I "$pc_root/deploy/fetch_uv.py" "$pc_uv_version" "$pc_tools/uv" >&2 || exit 1
    fi
    echo "$pc_tools/uv"
}

run_uv() (
    pc_uv=$(find_uv) || exit 1
    unset VIRTUAL_ENV UV_FROZEN UV_LOCKED UV_NO_DEV UV_NO_EDITABLE UV_MANAGED_PYTHON
    export UV_PROJECT_ENVIRONMENT="$pc_venv" UV_PYTHON_DOWNLOADS=never
    # A company's own certificate authority is in the machine's store, and not among uv's. The switch was renamed.
    case "$("$pc_uv" sync --help)" in
    *--system-certs*) export UV_SYSTEM_CERTS=1 ;;
    *) export UV_NATIVE_TLS=1 ;;
    esac
    exec "$pc_uv" "$@"
)

# install_packages product|claude|browser|quick|tests   Each only adds to what is there, and `tests` includes the others.
install_packages() {
    pc_stamp="$pc_venv/.installed-$1"
    pc_wanted="$pc_root $(cat "$pc_root/pyproject.toml" "$pc_root/uv.lock" | cksum)"
    if [ -x "$pc_venv/bin/python" ] && [ -x "$pc_venv/bin/pocketcrew" ] && [ -f "$pc_stamp" ]; then
        read -r pc_installed <"$pc_stamp" && [ "$pc_installed" = "$pc_wanted" ] && return
    fi
    sync_packages "$1"
    [ "$1" != tests ] || set -- product claude browser quick tests
    for pc_kind; do echo "$pc_wanted" >"$pc_venv/.installed-$pc_kind"; done
}

sync_packages() {
    pc_python=$(find_python) || exit 1
    # Whoever has Claude Code or Playwright gets the version that the lock names, also in a new environment.
    for pc_sdk in "$pc_venv"/lib/python*/site-packages/claude_agent_sdk; do
        [ "$1" != product ] || [ ! -d "$pc_sdk" ] || set -- claude
    done
    pc_has_playwright=
    for pc_driver in "$pc_venv"/lib/python*/site-packages/playwright; do
        [ ! -d "$pc_driver" ] || pc_has_playwright=yes
    done
    python_fits "$pc_venv/bin/python" >/dev/null || rm -rf "$pc_venv"
    echo "Installing pocketcrew's packages into $pc_venv (once, about a minute)..." >&2
    case "$1" in
    tests) set -- --extra claude --extra codex ;;
    quick) set -- --no-dev --group quick ;;
    claude | browser) set -- --no-dev --extra "$1" ;;
    *) set -- --no-dev ;;
    esac
    [ -z "$pc_has_playwright" ] || set -- "$@" --extra browser
    # An environment's programs have its path built in, so a clone that was moved needs them written again.
    for pc_earlier in "$pc_venv"/.installed-*; do
        if [ -f "$pc_earlier" ] && ! grep -qF "$pc_root " "$pc_earlier"; then
            set -- "$@" --reinstall
            break
        fi
    done
    run_uv sync --project "$pc_root" --python "$pc_python" --frozen --inexact --compile-bytecode --quiet \
        "$@" >&2 </dev/null || fail "The packages could not be installed: mend what is reported above, then run this again."
    # A stamp of another lock no longer says what is installed. One of another place stays, until its kind is reinstalled.
    for pc_earlier in "$pc_venv"/.installed-*; do
        if grep -qsF "$pc_root " "$pc_earlier" && ! grep -qxF "$pc_wanted" "$pc_earlier"; then rm "$pc_earlier"; fi
    done
    (cd "$pc_root" && "$pc_venv/bin/python" -I -m compileall -qq bot core migrations webview) || true
}
