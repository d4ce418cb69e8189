"""A workspace in the middle of a day's work, brought there by the real crew and a scripted model."""

import io
import random
import re
from datetime import timedelta

from PIL import Image, ImageDraw

from core.base.store.database import fetch
from core.base.store.rows import now
from core.control.actions.admin import price_acts, worker_acts
from core.control.actions.agents import agent_placement
from core.control.actions.automation import schedule_acts, watchdog_acts
from core.control.actions.automation.watchdog_acts import Watch
from core.control.actions.issues import goal_acts, issue_create, issue_edit
from core.control.actions.issues.goal_acts import GoalEdit
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.knowledge import index_acts, memory_acts, wiki_acts
from core.control.actions.messages import person_messages
from core.team.agents.workers import Worker
from core.team.automation.schedules import ScheduleFields
from core.team.limits.usage import ModelCall
from core.team.messages.hub_contacts import Contact, HubLink, OutsideMail
from core.team.turns.leases import Turn
from core.team.workspace import threads
from core.work.forge.runs import ForgeRun
from tests.fakes.model import Call
from tests.fakes.scripts import since_mail
from tests.waiting import eventually

CART = '''"""A customer's cart."""

from dataclasses import dataclass, field

from shop.prices import price_of


@dataclass
class Cart:
    items: dict[str, int] = field(default_factory=dict)

    def add(self, product: str, count: int = 1) -> None:
        self.items[product] = self.items.get(product, 0) + count

    def total(self) -> int:
        """In cents."""
        return sum(price_of(product) * count for product, count in self.items.items())
'''
WITH_CODES = CART.replace("import price_of", "import price_of\nfrom shop.codes import percent_off").replace(
    '''    def total(self) -> int:
        """In cents."""
        return sum(price_of(product) * count for product, count in self.items.items())
''',
    '''    def total(self, code: str = "") -> int:
        """In cents, rounded in the customer's favour."""
        full = sum(price_of(product) * count for product, count in self.items.items())
        return full * (100 - percent_off(code)) // 100
''',
)
CODES = '''"""Discount codes."""

CODES = {"WELCOME10": 10, "SPRING": 15}


def percent_off(code: str) -> int:
    # Customers type these on phones.
    return CODES.get(code.strip().upper(), 0)
'''
FILES = {
    "shop/cart.py": CART,
    "shop/prices.py": '"""What things cost."""\n\n\ndef price_of(product: str) -> int:\n    return 1200\n',
    "shop/orders.py": '"""Placing and refunding orders."""\n\nfrom shop import cart, payments\n',
    "shop/payments.py": '"""The payment provider."""\n\n\ndef charge(cents: int) -> str:\n    return "paid"\n',
    "shop/stock.py": '"""What is on the shelves."""\n\nfrom shop.prices import price_of\n',
    "web/checkout.py": '"""The checkout page."""\n\nfrom shop.cart import Cart\nfrom shop.orders import charge\n',
    "web/catalogue.py": '"""The product list."""\n\nfrom shop import prices, stock\n',
    "docs/deploying.md": "# Deploying\n\nTag a release, and see [the cart](../shop/cart.py).\n",
}
PAGES = {
    "Checkout": "The way from [[shop/cart.py|the cart]] to a paid order. #payments\n\n## Steps\n\n"
    "1. The cart is priced, with any [[Discount codes|discount code]].\n2. Stock is held for ten minutes.\n"
    "3. The card is charged; see [[Refunds]] for the way back, and [[Gift cards]] for what is planned.\n\n"
    '```python\norder = place(cart, code="SPRING")\nassert order.total == 2040\n```\n\n'
    "| Step | Owner | Timeout |\n|---|---|--:|\n| Price | backend | 1 s |\n| Charge | backend | 30 s |",
    "Discount codes": "One for each order, applied in [[Checkout]] before tax. Built in #1. #pricing",
    "Refunds": "A refund returns what was paid at [[Checkout]], through [[shop/payments.py]]. #payments",
    "Release checklist": "Follow [[docs/deploying]], then try [[Checkout]] and [[Refunds]].",
}
BACKLOG = {
    "Search the catalogue by colour": Edit(priority="low", labels=["search"], status="backlog"),
    "Gift cards": Edit(labels=["payments"], status="backlog"),
    "Email a receipt after payment": Edit(priority="high", labels=["email"]),
    "Stock goes negative on a double tap": Edit(priority="critical", labels=["bug"]),
    "Move to the new tax tables": Edit(status="blocked", reason="The tables come out on Monday."),
}
WISH = "Customers keep asking for discount codes. Can we have them at checkout?"


def screenshot():
    picture = Image.new("RGB", (640, 360), "#faf7f2")
    pen = ImageDraw.Draw(picture)
    pen.text((40, 28), "Checkout", "#222", font_size=36)
    for at, (what, price) in enumerate((("2 mugs", "24.00"), ("Code SPRING", "-3.60"), ("Total", "20.40"))):
        for text, x, anchor in ((what, 40, "la"), (price, 600, "ra")):
            pen.text((x, 100 + 48 * at), text, "#1a7f4b" if at == 1 else "#333", anchor=anchor, font_size=26)
    pen.rounded_rectangle((40, 265, 600, 325), 14, "#222")
    pen.text((320, 295), "Pay", "white", anchor="mm", font_size=26)
    picture.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def in_steps(*steps):
    """One reply after another, counted from the last mail."""

    def script(request):
        done = sum(entry.role == "result" for entry in since_mail(request))
        return steps[min(done, len(steps) - 1)]

    return script


class Showcase:
    def __init__(self, crew, office, hold):
        self.crew, self.office, self.hold = crew, office, hold
        crew.cast.ceo, crew.cast.builder = self._manager, self._builder
        verdict = {"verdict": "approve", "comment": "Rounds in the customer's favour, and ignores case."}
        crew.cast.reviewer = in_steps(Call("submit_review", verdict), "Done.")

    def _manager(self, request):
        said = request.texts("user")[-1]
        if WISH in said:
            issue = {
                "title": "Discount codes at checkout",
                "description": "A code takes a **percentage** off the total.",
            }
            steps = [Call("create_issue", issue | {"assignee": "backend"})]
            return in_steps(
                *steps, "Yes. I have filed #1 and given it to **backend**. You get a card once it has passed review."
            )(request)
        if "free shipping" in said:
            question = {"question": "From which total should shipping be free?", "options": ["€30", "€50", "Never"]}
            return in_steps(Call("ask_human", question), "")(request)
        return "Noted."

    def _builder(self, request):
        title = re.search(r'issue is #\d+ \("(.+?)"\)', request.system)[1]
        if title == "Dark mode":
            reading = Call("read_file", {"path": "web/catalogue.py"})
            return reading if not request.texts("result") else self.hold.wait() and "Later."
        if title == "Fix the shop's name":
            writing_it = Call("write_file", {"path": "README.md", "content": "# The shop\n"})
            return in_steps(writing_it, Call("submit_work", {"summary": "Renames it."}), "Done.")(request)
        return in_steps(
            ["I will see how the total is worked out first.", Call("read_file", {"path": "shop/cart.py"})],
            Call("search_files", {"pattern": "total"}),
            Call("write_file", {"path": "shop/codes.py", "content": CODES}),
            Call("write_file", {"path": "shop/cart.py", "content": WITH_CODES}),
            Call("note_issue", {"issue": 1, "decision": "Codes ignore case.", "attach": ["checkout.png"]}),
            Call("submit_work", {"summary": "Cart.total takes a discount code."}),
            "Submitted. Codes ignore case and spaces, and the total rounds down.",
        )(request)

    async def fill(self):
        crew, office, who = self.crew, self.office, (self.crew.owner, self.crew.workspace)
        await crew.owner.change(name="Ann")
        crew.repository.commit(FILES | {"checkout.png": screenshot()}, "Add the cart, orders and payments")
        crew.repository.write({"notes.txt": "edited\n"})
        await office.hire_team()
        await office.hire("scout")
        await crew.start()
        thread = await threads.own(*who)
        await person_messages.say(crew.owner, thread, WISH)
        await crew.ask("merge")
        await issue_create.file(crew.owner, thread, "Fix the shop's name", "", Edit(assignee="frontend"))
        await crew.answer(await crew.ask("merge", "Merge #2"), "merge")
        await crew.issue(2, status="done")
        await crew.idle()
        await issue_create.file(crew.owner, thread, "A new look", "", Edit(plan=False), epic=True)
        await issue_create.file(crew.owner, thread, "Larger product photos", "", Edit(parent=3, labels=["design"]))
        await issue_edit.edit(*who, 4, Edit(status="done"))
        await office.use(
            "tech-lead", "send_mail", to="person", body="The new look is half done. **Dark mode** is next."
        )
        await person_messages.say(crew.owner, thread, "And what about free shipping?")
        await crew.ask("question")
        await issue_create.file(
            crew.owner, thread, "Dark mode", "", Edit(parent=3, assignee="frontend", labels=["design"])
        )
        for title, more in BACKLOG.items():
            await issue_create.file(crew.owner, thread, title, "", more)
        for title, body in PAGES.items():
            await wiki_acts.save(*who, title, body)
        await memory_acts.add(*who, "phase", "Getting ready for the spring sale.")
        await memory_acts.add(*who, "decision", "Prices are whole cents, never floats. See [[Checkout]].")
        await self._order_and_spend(thread)
        await self._reach_out()
        await index_acts.follow_sources(crew.settings.home, crew.workspace)
        await index_acts.follow_notes(crew.settings.home, crew.workspace)
        await eventually(lambda: any("catalogue" in str(each.texts("call")) for each in crew.requests("builder")))

    async def _reach_out(self):
        """Rows alone: the crew is not told of this hub, so nothing calls it, and nobody is placed on a worker."""
        crew = self.crew
        await worker_acts.enrol(crew.owner, "studio", ["gpu", "mac"], moves=None)
        await (await Worker.add(name="old-laptop")).change(seen=now() - timedelta(hours=3))
        await agent_placement.set_label(crew.owner, crew.workspace, "QA", "gpu")
        await price_acts.set_price(crew.owner, crew.workspace, "acme/coder-large", "0.6", "2.4", "0.06")
        hub = await HubLink.add(
            workspace=crew.workspace, url="http://hub.test:7370", slug="shop.ann.3f9a1c", joined=True
        )
        billing = await Contact.add(hub=hub.id, slug="billing.bob.91c2e0", standing="allowed")
        stranger = await Contact.add(hub=hub.id, slug="warehouse-logistics.eve.0b77aa")
        await OutsideMail.add(contact=billing.id, key="1", author="Ann", body="Can refunds be partial?", state="read")
        for party, body, state in ((billing, "Yes, in cents. " * 40, "delivered"), (stranger, "Hello!", "waiting")):
            await OutsideMail.add(contact=party.id, key="2", is_inbound=True, body=body, state=state)

    async def _order_and_spend(self, thread):
        owner, chance = self.crew.owner, random.Random(3)
        criteria = "A customer can use a code, and gets a receipt."
        await goal_acts.add(owner, thread, GoalEdit("Ready for the spring sale", criteria, link=[1, 2, 8]))
        await schedule_acts.add(owner, thread, ScheduleFields("heartbeat", "0 9 * * 1-5", "Tell me what is stuck."))
        await schedule_acts.add(owner, thread, ScheduleFields("routine", title="{{issue.title}}", hook="github"))
        await watchdog_acts.set_for_person(owner, thread, Watch("event", "merged 1"), self.crew.settings)
        await fetch("UPDATE model_call SET usd = 0.01")
        issue = await self.office.issue(1)
        for outcome in ["local"] * 7 + ["escalated"] * 5 + ["failed", "direct"]:
            await ForgeRun.add(
                workspace=issue.workspace,
                issue=issue.id,
                agent=issue.builder,
                outcome=outcome,
                kind="Python edit",
                size="small" if outcome == "local" else "medium",
                seconds=21,
                input_tokens=2100,
                output_tokens=600,
                planning_tokens=300,
                planning_usd=0.002,
                spared_tokens=600 * (outcome == "local"),
                spared_usd=0.009 * (outcome == "local"),
                escalation_tokens=9000 * (outcome != "local"),
                escalation_usd=0.003 * (outcome != "local"),
            )
        for turn in await Turn.query("SELECT * FROM turn ORDER BY id"):
            for back in chance.sample(range(13), 5):
                tokens, when = chance.randrange(40_000, 300_000), now() - timedelta(back)
                counts = {"input_tokens": tokens, "output_tokens": tokens // 30, "cached_tokens": tokens * 4 // 5}
                model = chance.choice(["claude-sonnet-4-5", "claude-sonnet-4-5", "gpt-5-mini"])
                await ModelCall.add(turn=turn.id, created=when, model=model, usd=tokens / 700_000, **counts)
