"""A web site on loopback, which stands for a host outside the sandbox."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.fakes.threaded import ServedInAThread


class Site(ServedInAThread):
    """`pages` maps a path to its text, or to a status, headers and a body."""

    def __init__(self, pages=None):
        self.pages, self.visits = pages or {"/": "welcome"}, []
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.site = self
        self.host = f"127.0.0.1:{self.http.server_port}"
        self.url = f"http://{self.host}"

    def command(self, path="/", *, tunnel=False):
        """Fetches a page through the proxy that the environment names, although this host is on loopback."""
        ask = (
            f"c.set_tunnel('{self.host}'); c.request('GET', '{path}')"
            if tunnel
            else f"c.request('GET', '{self.url}{path}')"
        )
        connect = "import http.client, os; c = http.client.HTTPConnection(os.environ['http_proxy'][7:])"
        return f'python3 -Sc "{connect}; {ask}; print(c.getresponse().read().decode())"'


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server.site
        site.visits.append((self.path, dict(self.headers)))
        page = site.pages.get(self.path, (404, {}, "not found"))
        status, headers, body = (200, {"Content-Type": "text/html"}, page) if isinstance(page, str) else page
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    do_CONNECT = do_POST = do_GET
