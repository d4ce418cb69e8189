"""The Hugging Face hub on loopback, with one model."""

import asyncio
import hashlib

from aiohttp import web

NAME = "loopback/whisper"
COMMIT = "1" * 40


class Hub:
    """Set `refuses` to refuse. Until `may_finish` is set, a large file stops half-way."""

    def __init__(self, folder, name=NAME):
        self._name = name
        self._files = {path.name: path for path in folder.iterdir()}
        self.refuses, self.requests, self.may_finish = False, 0, asyncio.Event()

    def routes(self):
        return [
            web.get(f"/api/models/{self._name}/revision/main", self._revision),
            web.get(f"/api/models/{self._name}", self._revision),
            web.get(f"/api/models/{self._name}/tree/{{revision}}", self._tree),
            web.get(f"/{self._name}/resolve/{COMMIT}/{{name}}", self._file),
            web.get("/api/models/{other:.*}", self._unknown),
        ]

    def _admit(self):
        self.requests += 1
        if self.refuses:
            raise web.HTTPForbidden

    async def _unknown(self, request):
        self._admit()
        raise web.HTTPNotFound(headers={"X-Error-Code": "RepoNotFound"})

    async def _revision(self, request):
        self._admit()
        return web.json_response(
            {"id": self._name, "sha": COMMIT, "siblings": [{"rfilename": each} for each in self._files]}
        )

    async def _tree(self, request):
        self._admit()
        sizes = {name: path.stat().st_size for name, path in self._files.items()}
        return web.json_response(
            [{"type": "file", "path": n, "size": size, "oid": _oid(n)} for n, size in sizes.items()]
        )

    async def _file(self, request):
        self._admit()
        content = memoryview(self._files[name := request.match_info["name"]].read_bytes())
        response = web.StreamResponse(headers={"X-Repo-Commit": COMMIT, "ETag": f'"{_oid(name)}"'})
        response.content_length = len(content)
        await response.prepare(request)
        if request.method == "GET":
            await response.write(content[: len(content) // 2])
            if len(content) > 10**7:
                await self.may_finish.wait()
            await response.write(content[len(content) // 2 :])
        return response


def _oid(name):
    return hashlib.sha1(name.encode()).hexdigest()
