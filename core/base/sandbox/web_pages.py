"""Downloads a web page through a proxy, and turns it into text."""

import asyncio
import re

from core.base.system.network import ssl_context
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction

LARGEST = 3 * 2**20
SECONDS = 45
LONGEST_ADDRESS = 2000
_TEXT = re.compile(r"text/|json|xml|yaml|toml|javascript|^$")


async def download(url: str, proxy: str) -> tuple[str, str]:
    """Its media type and its body. Each redirect goes through the proxy too."""
    import httpx

    require_no_transaction("A web page")
    if len(url) > LONGEST_ADDRESS or not re.match(r"https?://", url):
        raise Refusal(
            f"Give an address that starts with http:// or https://, of {LONGEST_ADDRESS:,} characters at most."
        )
    # Unpacked, a small answer could fill the memory before its size is known.
    headers = {"User-Agent": "pocketcrew", "Accept-Encoding": "identity"}
    client = httpx.AsyncClient(proxy=proxy, verify=ssl_context(), trust_env=False, timeout=None, headers=headers)
    try:
        async with client, asyncio.timeout(SECONDS):
            request = client.build_request("GET", url)
            for _ in range(10):
                response = await client.send(request, stream=True)
                if not response.next_request:
                    break
                request = response.next_request
                await response.aclose()
            kind, body = response.headers.get("content-type", "").partition(";")[0].lower(), b""
            if not response.is_success:
                raise Refusal(f"The page cannot be fetched: HTTP {response.status_code} {response.reason_phrase[:80]}.")
            if not _TEXT.search(kind) or response.headers.get("content-encoding", "identity") != "identity":
                raise Refusal(f"That is not plain text or a page: it is {kind[:80]}, or it is packed.")
            async for data in response.aiter_raw():
                if len(body := body + data) > LARGEST:
                    raise Refusal(f"The page is over {LARGEST // 2**20} MB.")
            return kind, body.decode(response.encoding or "utf-8", "replace").replace("\0", "")
    except TimeoutError:
        raise Refusal(f"The page did not arrive in {SECONDS} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, LookupError) as error:
        raise Refusal(f"The page cannot be fetched: {error}.") from None


def as_text(kind: str, body: str) -> str:
    if "html" not in kind:
        return body
    from markdownify import markdownify

    try:
        return re.sub(r"\n{3,}", "\n\n", markdownify(body, heading_style="ATX", strip=["img"])).strip()
    except RecursionError:
        raise Refusal("The page is nested too deeply to be read.") from None
