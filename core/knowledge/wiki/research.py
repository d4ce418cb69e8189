"""Research pages: one for each question, to which later findings are added."""

import itertools

from core.base.store.rows import now
from core.base.system.text_length import clip, one_line
from core.knowledge.wiki import page_edits, pages, titles
from core.knowledge.wiki.page_edits import Author
from core.knowledge.wiki.pages import Page

LONGEST_TOPIC = 80
LONGEST_FINDINGS = page_edits.LONGEST_BODY // 4


async def file(workspace_id: int, question: str, findings: str, author: Author) -> Page:
    topic = one_line(question.replace("/", " "), LONGEST_TOPIC).rstrip(".?")
    signature = f"{author.name}, {now():%Y-%m-%d}, on: {one_line(question, 300)} #research"
    text = f"{clip(findings, LONGEST_FINDINGS)}\n\n{signature}"
    for count in itertools.count(1):
        title = titles.valid(f"research/{topic}" + (f" {count}" if count > 1 else ""))
        earlier = await pages.titled(workspace_id, title)
        if earlier is None or len(earlier.body) < 2 * LONGEST_FINDINGS:
            break
    return await page_edits.save(
        workspace_id, title, pages.whole(earlier.body if earlier else "", text), author, kind="research"
    )
