"""Serves on loopback from a thread, for tests that have no event loop or that block it."""

import threading


class ServedInAThread:
    """For a fake whose `http` is a `ThreadingHTTPServer`."""

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()
