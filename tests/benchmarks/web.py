"""The canvas and the graph, small and large, in Chromium as a phone: `deploy/test -n0 -s tests/benchmarks/web.py`."""

import statistics
import time

from core.control.actions.admin import workspace_acts
from tests.webview.crowd import crowd

SIZES = {"small": (10, 100), "large": (200, 2000)}
PAGES = {"canvas": ("team", "[data-placed]", "#canvas"), "graph": ("kb/graph", "#graph[data-settled]", "canvas")}
ZOOMING = """async (stage) => {
    const gaps = [];
    for (let frame = 0, last = await new Promise(requestAnimationFrame); frame < 90; frame++) {
        const turn = { deltaY: frame < 45 ? -25 : 25, clientX: 195, clientY: 400, bubbles: true, view: window };
        stage.dispatchEvent(new WheelEvent("wheel", turn));
        const time = await new Promise(requestAnimationFrame);
        gaps.push(time - last);
        last = time;
    }
    return gaps;
}"""


async def test_print_the_figures(web, browser, crew):
    tab, rows = await browser.open(await web.link()), {}
    for size, counts in SIZES.items():
        workspace = (await workspace_acts.create_workspace(crew.owner, size)).facts
        await crowd(workspace.id, *counts)
        for name, (path, ready, stage) in PAGES.items():
            began = time.perf_counter()
            await tab.page.goto(f"{web.root}/w/{workspace.id}/{path}")
            await tab.page.wait_for_selector(ready)
            seconds, gaps = time.perf_counter() - began, await tab.page.locator(stage).evaluate(ZOOMING)
            rows[name, size] = seconds, statistics.mean(gaps)
    for name in PAGES:
        (small, few), (large, many) = rows[name, "small"], rows[name, "large"]
        print(f"\n{name}: at rest after {small:.2f} s and {large:.2f} s ({large / small:.1f} times);", end=" ")
        print(f"a frame while zooming {few:.0f} ms and {many:.0f} ms ({many / few:.1f} times)")
    tab.assert_clean()
