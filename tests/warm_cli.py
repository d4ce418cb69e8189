"""Runs `pocketcrew` commands in forks of a process that has done their imports, which are most of a command's time.

`python warm_cli.py serve SOCKET` is that process, and ends with its input. `python warm_cli.py run SOCKET PROGRAM ...`
stands in for the command: it hands over its streams, folder and environment, and ends with the command's status.
"""

import json
import os
import select
import signal
import socket
import sys
import time


def run(address, argv):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps([argv, os.path.realpath("."), dict(os.environ)]).encode() + b"\n")
        return int(server.makefile().read())


def serve(address):
    """Returns only in a fork that is to run a command."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            with listener.accept()[0] as caller:
                if os.fork() == 0:
                    return _become_command(caller)
    sys.exit()


def _become_command(caller):
    """This process stays behind, to tell the caller how its fork has ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    streams = socket.recv_fds(caller, 1, 3)[1]
    with caller.makefile() as wishes:
        sys.argv[:], folder, environment = json.loads(wishes.readline())
    if command := os.fork():
        caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
        os._exit(0)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()


if __name__ == "__main__":
    role, address, *argv = sys.argv[1:]
    if role == "run":
        sys.exit(run(address, argv))

    from bot.cli.main import main
    from core.base.system.imports import lasting_imports

    with lasting_imports():
        import bot.cli.issue.commands  # noqa: F401
    serve(address)
    main()
