"""What a model request cost, from the price list that genai-prices ships. Nothing is fetched."""

import asyncio
import importlib
import sys

from core.base.engines.common.protocol import Usage
from core.base.system.imports import load_in_turn


async def cost_of(used: Usage) -> float | None:
    """In dollars, or None if that is not known."""
    if used.usd is not None:
        return used.usd
    if used.is_local:
        return None
    if "genai_prices.data" not in sys.modules:
        await asyncio.to_thread(load_in_turn, importlib.import_module, "genai_prices.data")
    return list_price(used) if used.input_tokens or used.output_tokens else None


def list_price(used: Usage) -> float | None:
    """By the server's address, else by the model's name. A name with a tag is a local model's, sold by nobody."""
    import genai_prices

    name = used.model.removeprefix("models/")  # as Gemini lists its own
    counts = genai_prices.Usage(
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cache_read_tokens=used.cached_tokens,
        cache_write_tokens=used.cache_write_tokens,
    )
    for address in ([used.server] if used.server else []) + ([""] if ":" not in used.model else []):
        try:
            return float(genai_prices.calc_price(counts, name, provider_api_url=address or None).total_price)
        except (LookupError, ValueError):
            continue
    return None
