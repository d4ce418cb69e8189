"""How the web view and the chat platforms share one team."""

import re

from core.team.workspace import people
from tests.bot.chat.conversation_waits import seen
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import builder
from tests.webview.showcase import screenshot


async def test_web_in_a_group_sends_the_link_privately(either, web, crew, unpaced):
    await crew.start(web_url="https://crew.example.com")
    group = either.new_group()
    either.command(ANN, "/bind", chat=group)
    await seen(either, group, "now belongs")
    either.command(ANN, "/web", chat=group)

    link = await seen(either, ANN, "https://crew.example.com/sign-in?code=")
    await seen(either, group, "in a private chat")
    assert not any("code=" in each.text for each in either.messages(group))
    assert "POCKETCREW_WEB_URL" not in link.text
    assert list(link.buttons) == (["Open here"] if either.name == "telegram" else [])
    client = await web.entered(re.search(r"code=(\w+)", link.text)[1])

    either.command(ANN, "/web off")
    await seen(either, ANN, "signed out")
    assert (await client.get("/api/workspaces")).status_code == 401


async def test_an_answer_stays_in_the_browser_and_what_comes_later_reaches_the_phone(chat, web, crew, unpaced):
    def with_a_screenshot(request):
        return builder(request) if request.texts("result") else Call("note_issue", {"attach": ["page.png"]})

    crew.repository.commit({"page.png": screenshot()})
    crew.cast.builder = with_a_screenshot
    await crew.start()
    client = await web.program(await people.identify("telegram", str(ANN)))
    await client.post(f"{web.api}/messages", json={"text": "ping-1, and please add alpha"})

    card = await seen(chat, ANN, "Merge #1")
    await seen(chat, ANN, "From #1 Add alpha")
    assert re.search(r'<img src="[^"]+/page.png\?', (await client.get(f"{web.base}/attention")).text)
    chat.press(ANN, card, "Merge")
    await seen(chat, ANN, "✅ Merged into main")
    assert not any("ping-1" in each.text for each in chat.messages(ANN))
    assert any("Heard ping-1" in each["text"] for each in (await client.get(f"{web.api}/messages")).json())
