import os
import threading

from core.base.system.helper_process import serve
from core.base.system.refusal import Refusal


def answer(request, report):
    print("noise from a library")
    report(os.getpid())
    if request == "refuse":
        raise Refusal("No.")
    if request == "crash":
        os.abort()
    if request == "hang":
        threading.Event().wait()
    return request


serve(answer)
