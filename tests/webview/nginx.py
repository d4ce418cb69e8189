"""A real nginx that speaks HTTPS, with the `location` block that docs/web.md gives."""

import asyncio
import grp
import os
import pwd
import re
import socket
import subprocess
from contextlib import asynccontextmanager

from tests.paths import ROOT
from tests.webview.browsing import PUBLIC_NAME

PREFIX = (ROOT / ".tools/nginx").resolve()
BUFFERS = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr; user {user};
events {{}}
http {{
    access_log off; {buffers}
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        {location}
    }}
}}"""


@asynccontextmanager
async def nginx_before(root, folder):
    """Gives its address. It inherits its socket, so nothing can take the port first."""
    folder.mkdir()
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    certify = f"req -x509 {new_key} -out cert.pem -subj /CN={PUBLIC_NAME}"
    subprocess.run([PREFIX / "bin/openssl", *certify.split()], cwd=folder, check=True, capture_output=True)
    documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.DOTALL)[1]
    location, found = re.subn(r"(?<=proxy_pass )[^;]+", root, documented)
    assert found == 1
    user = f"{pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name}"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port, buffers = listener.getsockname()[1], " ".join(f"{each}_temp_path {each};" for each in BUFFERS)
        (folder / "nginx.conf").write_text(
            CONFIGURATION.format(user=user, port=port, buffers=buffers, location=location)
        )
        command = [PREFIX / "sbin/nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
        inherited = {"env": {"NGINX": f"{listener.fileno()};"}, "pass_fds": [listener.fileno()]}
        process = await asyncio.create_subprocess_exec(*command, **inherited)
    try:
        yield f"https://{PUBLIC_NAME}:{port}"
    finally:
        process.kill()
        await process.wait()
