# Stands in for a program on the PATH. run_folders.py puts $__folder, $__python and `instrument` before this.
__name=${0##*/}
__real= __is_ours= __is_past= __others=
__find() {
    set -f
    IFS=:
    for __entry in $PATH; do
        if [ "$__entry" = "$__folder/bin" ]; then
            __is_ours=1
            continue
        fi
        __others=$__others${__others:+:}$__entry
        if [ -z "$__is_past" ] && [ -f "$__entry/$__name" ] && [ -x "$__entry/$__name" ]; then
            # One that comes after us is preferred: one before us may be a shim that has just called us.
            __real=$__entry/$__name __is_past=$__is_ours
        fi
    done
    unset IFS
}
__find
if [ -z "$__real" ]; then
    echo "$__name: command not found" >&2
    exit 127
fi
case $__real in
*/shims/* | */.volta/*) PATH=$__others ;; # it may look for the system's program, and would find us again
esac
if [ -n "$__is_ours" ]; then
    case $__name in
    go | cargo) [ ! -x "$__python" ] || exec "$__python" -E -S -B "$__folder/pocketcrew_$__name.py" "$__real" "$@" ;;
    *) instrument ;;
    esac
fi
exec "$__real" "$@"
