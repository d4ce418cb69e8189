"""Import and export."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.system.refusal import Refusal
from core.control.actions.admin import workspace_acts
from core.control.actions.issues import issue_import
from core.team.workspace import threads
from core.team.workspace.events import Event
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import issues, record
from core.work.issues.exchange import dates, export_files, sheets

JIRA = [
    "Summary|Issue key|Issue id|Issue Type|Status|Priority|Resolution|Assignee|Created|Labels|Labels|"
    "Description|Comment|Parent id|Outward issue link (Blocks)",
    "Checkout|SHOP-1|10001|Epic|In Progress|Highest|||12/Mar/24 9:05 AM||||||",
    'Cart; "totals", wrong|SHOP-2|10002|Bug|Done|Low|Done|Zoë|13/Mar/24 2:30 PM|ui|money|'
    "One\nTwo|13/Mar/24 3:00 PM;ann;Fixed; I think|10001|SHOP-3",
    "Coupons|SHOP-3|10003|Story|To Do|Medium|||01/Apr/24 12:00 PM|||||10001|",
    "Coupons|SHOP-4|10004|Story|Done|Medium|Won't Do||02/Apr/24 8:00 AM||||||",
]
OSLO = Person(zone="Europe/Oslo")
TIMES = ["12/Mar/24 9:05 AM", "13/Mar/24 2:30 PM", "01/Apr/24 12:00 PM", "02/Apr/24 8:00 AM"]


def jira(separator=",", times=TIMES):
    out = io.StringIO()
    rows = [[dict(zip(TIMES, times, strict=True)).get(cell, cell) for cell in row.split("|")] for row in JIRA]
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    async def read(content, name="issues.csv", **options):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return await issue_import.read(path, OSLO, **options)

    return read


def gist(batch):
    return [each.values for each in batch.arrivals], batch.ties


async def test_a_jira_export_arrives_whole_and_wakes_nobody(read, office, crew):
    imported = await issue_import.store(crew.owner, crew.home, await read(jira()))
    assert imported.sentence == "Imported 4 issues as #1 to #4: 1 in progress, 1 done, 1 todo, 1 cancelled."
    epic, bug, story, twin = await issues.latest_in(crew.workspace)
    assert (issues.progress(epic), epic.priority, epic.created.isoformat()) == (
        "1 of 2 done",
        "critical",
        "2024-03-12T08:05:00+00:00",
    )
    assert (bug.title, bug.description, bug.labels) == ('Cart; "totals", wrong', "One\nTwo", ["ui", "money"])
    told = await record.as_text(bug)
    assert all(fact in told for fact in ("SHOP-2", "Zoë", "ann (imported): Fixed; I think"))
    assert (await record.fields(story))["blockers"] == [2] and (twin.title, twin.reason) == (
        "Coupons",
        "Imported as “Won't Do”.",
    )
    assert not await Event.exists() and not await office.waiting("ceo")
    assert "That is #3" in await office.command("/new coupon") and "Filed #5" in await office.command("/new Gift cards")


@pytest.mark.parametrize(
    "saved",
    [
        jira(";"),
        jira("\t"),
        "\ufeffsep=;\r\n" + jira(";"),
        "Summary,,\n\nAll issues (Jira),,\n" + jira() + "\n,,,\nGenerated at Tue Apr 02 by Ann using Jira 9.4.",
        jira().replace("\r\n", "\r\r\n").replace("Summary,Issue key", " SUMMARY ,issue_key").replace("To Do", "TO DO"),
        jira().replace("Coupons,SHOP-4", JIRA[0].replace("|", ",") + "\nCoupons,SHOP-4"),
        jira().replace(",10001,", ",10001.0,", 1),
        jira(times=["2024-03-12T08:05:00.000+0000", "2024-03-13 14:30", "2024/04/01 12:00", "2024-04-02T06:00:00Z"]),
        jira(times=["3/12/2024 9:05", "3/13/2024 14:30", "4/1/2024 12:00", "4/2/2024 8:00"]),
        jira(times=["12/03/24 09:05", "13/03/24 14:30", "01/04/24 12:00", "02/04/24 08:00"]),
        jira(";", ["12.03.2024 09:05", "13.03.2024 14:30", "01.04.2024 12:00", "02.04.2024 08:00"]),
        jira(
            times=["March 12, 2024 9:05 am", "13 Mar 2024 14:30", "1-APR-24 12:00", "Tue, 02 Apr 2024 08:00:00 +0200"]
        ),
        jira(times=["45363.378472", "45364.604167", "45383.5", "45384.333333"]),
        jira(times=["24/03/12 09:05", "24/03/13 14:30", "24/04/01 12:00", "24/04/02 08:00"]),
        jira(times=["Tue Mar 12 2024 09:05:00 GMT+0100 (Central European Standard Time)", *TIMES[1:]]),
        jira(times=["2024-03-12 03:05 EST", "2024-03-13 14:30 CET", "2024-04-01 10:00 UTC", "20240402T080000"]),
        *(jira().encode(encoding) for encoding in ("cp1252", "utf-16", "utf-16-le")),
        jira("\t").encode("utf-16"),
        jira().replace("\r\n", "\r") + "\x1a",
        jira() + "Total,4,,,,,,,,,,,,,\r\n",
        jira() + ",,,\r\n,Grand Total:,4\r\n\r\nExported on 2 April 2024 by Ann\r\nPage 1 of 1\r\n",
        jira().replace("Coupons,SHOP-3", "1,,,,Done Count\r\nCoupons,SHOP-3") + "Total: 4 issues\r\n",
        jira().replace(",SHOP-1,", ',"=""SHOP-1""",').replace("Checkout", "Checkout\0"),
    ],
    ids=range(25),
)
async def test_a_file_as_people_save_it_gives_the_clean_files_result(read, saved):
    assert gist(await read(saved)) == gist(await read(jira()))


async def test_githubs_forms_give_the_same_issues(read):
    by_cli = [
        {
            "number": 7,
            "title": "Crash",
            "body": "Boom",
            "state": "OPEN",
            "labels": [{"id": "L", "name": "bug"}],
            "createdAt": "2024-03-12T08:05:00Z",
        },
        {
            "number": 5,
            "title": "Idea",
            "body": "",
            "state": "CLOSED",
            "stateReason": "not_planned",
            "labels": [],
            "comments": [{"author": {"login": "ann"}, "body": "No"}],
        },
    ]
    by_api = [
        {
            "id": 901,
            "number": 7,
            "title": "Crash",
            "body": "Boom",
            "state": "open",
            "labels": [{"name": "bug"}],
            "comments": 0,
            "created_at": "2024-03-12T08:05:00Z",
        },
        {
            "id": 902,
            "number": 5,
            "title": "Idea",
            "body": None,
            "state": "closed",
            "state_reason": "not_planned",
            "comments": 1,
        },
    ]
    clean = await read(json.dumps(by_cli, indent=2), "issues.json")
    assert [(each.values["status"], each.values["labels"]) for each in clean.arrivals] == [
        ("todo", ["bug"]),
        ("cancelled", []),
    ]
    assert clean.arrivals[1].notes[-1] == ("ann (imported)", "comment", "No")
    for text in ("\n\n".join(map(json.dumps, by_api)), json.dumps(by_api[:1]) + json.dumps(by_api[1:])):
        assert gist(await read(text, "export.txt")) == gist(clean)


async def test_joined_jira_files_may_differ_in_their_columns(read):
    first = "Summary,Status,Labels,Description\nOne,Done,ui,First\n"
    batch = await read(first + "Summary,Status,Labels,Labels,Description\nTwo,Done,ui,api,Second\n")
    assert [(each.values["description"], each.values["labels"]) for each in batch.arrivals] == [
        ("First", ["ui"]),
        ("Second", ["ui", "api"]),
    ]


async def test_what_the_apis_nest_or_add_is_understood(read):
    released = {"name": "Released", "statusCategory": {"key": "done"}}
    link = {"type": {"name": "Blocks"}, "inwardIssue": {"key": "S-1"}}
    issues = [
        {"key": "S-1", "fields": {"summary": "One", "status": released, "parent": {"key": "S-3"}}},
        {"key": "S-2", "fields": {"summary": "Two", "issuelinks": [link]}},
        {"key": "S-3", "fields": {"summary": "Three", "issuelinks": [link]}},
        {"title": "Four", "closed": False, "pull_request": {"url": "u"}},
    ]
    batch = await read(json.dumps({"issues": issues}))
    assert (batch.arrivals[0].values["status"], batch.arrivals[3].values["labels"]) == ("done", ["pull request"])
    assert (batch.ties.parents, batch.ties.blockers) == ({0: 2}, {(1, 0)})


async def test_a_typed_list_a_long_title_and_an_unknown_status_lose_nothing(read, crew):
    typed = await read("Title\nApples, pears; and plums\n")
    assert [each.values["title"] for each in typed.arrivals] == ["Apples, pears; and plums"]
    batch = await read(f"title,status\n{'long ' * 50}end,Ready for QA\n")
    assert "Ready for QA" in (await issue_import.store(crew.owner, crew.home, batch)).sentence
    (issue,) = await issues.latest_in(crew.workspace)
    assert issue.description.endswith("long end") and "Ready for QA" in await record.as_text(issue)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("name,notes\na,b\n", "No column is called title"),
        ("title,description\n", "has no issues"),
        ("title,description\nOne,a\n,b\n", "line 3: There is no title"),
        ("title,description\nOne,a,b\n", "Line 2 has more cells"),
        ('title,description\nOne,"a\nTwo,b\n', "line 2 has a quote that is not closed"),
        ("title,created\nOne,02/03/2024\n", "02/03/2024 at line 2 can be read both ways"),
        ("title,created\nOne,13/03/2024\nTwo,03/14/2024\n", "another order"),
        ("title,created\nOne,last week\n", "'last week' at line 2 is not a date"),
        ("title,key,blockers\nOne,A,B\nTwo,B,A\n", "wait for each other"),
        ("title,key,parent\nOne,A,A\n", "wait for each other"),
        ("title,created\nOne,24/03/12\n", "--day-first for 24 Mar 2012 or --year-first for 12 Mar 2024"),
        ("title,created\nOne,24.03.12\nTwo,24.03.13\n", "24.03.12 at line 2 can be read both ways"),
        ("title,created\nOne,02-03-04 10:00\n", "three ways"),
        ("title,created\nOne,02 03 2024\n", "both ways"),
        ("title,created\nOne,31/02/2024\n", "not a date"),
        ("title,created\nOne,########\n", "not a date"),
        ("title,created\nOne,2024-03-12 09:05 XYZ\n", "not a date"),
        ("title,status\nOne,todo\n\nAsk Ann about these\n", "line 4 stands alone below the table"),
        (b"PK\3\4\x14\0\6\0\x08\0\0\0!\0\xdf\xa4[Content_Types].xml", "save its sheet as CSV"),
        ('{"title": "One"}\n{"title": }\n', "Line 2 is not valid JSON"),
        ('{"title": "One"}\n"Two"\n', "Issue 2 of the file is not a JSON object"),
        ('{"title": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(23),
)
async def test_a_file_that_cannot_be_read_for_sure_gets_its_cause(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        await read(content)


async def test_the_order_of_a_date_can_be_given(read):
    batches = [await read("title,created\nOne,02/03/04 12:00\n", order=order) for order in dates.ORDERS]
    days = [str(batch.arrivals[0].values["created"].date()) for batch in batches]
    assert days == ["2004-03-02", "2004-02-03", "2002-03-04"]
    with pytest.raises(Refusal, match="another order than you gave"):
        await read("title,created\nOne,13/03/2024\n", order="month_first")


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ("title,points\nOne,3\nTOTAL,3\n", ["One"]),
        ("title,points\nOne,3\n,3\n", ["One"]),
        ("id;title;hours\n1;One;3\n2;Two;1,5\n2;Gesamt;4,5 h\n", ["One", "Two"]),
        ("id,title,points\n1,One,3\nTotal,1,3\n", ["One"]),
        ("id,title,points\n1,One,3\n2,Total,3\n", ["One", "Total"]),
        (
            "title,status\nTotal,todo\nFix the total,\nTotal is wrong,\n404,\n",
            ["Total", "Fix the total", "Total is wrong", "404"],
        ),
        ("title\nOne\n\nExported files lack a header\ntitle\n2FA\n", ["One", "Exported files lack a header", "2FA"]),
        ("| Title | Status |\n|:--|---|\n| One | done |\n", ["One"]),
        ("title,points\nAverage,3\nSum,3\nAverage,3\n", ["Average"]),
        ("title,status\nOne,done\ntitle,status,priority\nTwo,done,high\n", ["One", "Two"]),
        ("Summary,,Details\nKey,Title,Status\n1,One,done\n", ["One"]),
        ("Title;;\nOne, two;;\n", ["One, two"]),
        ("Title,Spring plan,\nTitle,Owner,Due\nOne,Ann,May\n", ["One"]),
        ('```json\n[{"title": "Total"}]\n```\n', ["Total"]),
        ("title,closed\nCafe\u0301,N/A\n\x1b[32mTwo\x1b[0m,-\n", ["Café", "Two"]),
    ],
)
async def test_only_the_issues_of_a_file_become_issues(read, content, titles):
    assert [each.values["title"] for each in (await read(content)).arrivals] == titles


@pytest.mark.parametrize(
    "rows",
    [
        "Total,1 open / 1 done,7",
        "Total,,=SUM(C2:C3)",
        "Total,,#VALUE!",
        "Total,n/a,7h 30m",
        "Total estimate,,7",
        "Sprint 1 Total,,7.0\nGrand Total,,7",
    ],
)
async def test_a_total_is_known_whatever_stands_beside_it(read, rows):
    batch = await read(f"Title,Status,Points\nA,open,3\nB,done,4\n{rows}\nC,open,1\n")
    assert [each.values["title"] for each in batch.arrivals] == ["A", "B", "C"]


@pytest.mark.parametrize("row", ["Fix the cart total,open,7", "Fix the cart total,,5", "Total is wrong,,3"])
async def test_an_issue_about_a_total_is_an_issue(read, row):
    assert len((await read(f"Title,Status,Points\nA,open,3\nB,done,4\n{row}\n")).arrivals) == 3


async def test_the_summary_names_what_was_left_out_and_a_guessed_encoding(read, crew):
    saved = "title;summary\nCafé crème;The other name\nTotal;1\n".encode("cp1252")
    summary = (await issue_import.store(crew.owner, crew.home, await read(saved))).sentence
    assert "a total or a footer: line 3 (“Total”)" in summary and "read as Windows-1252, as in “Café”" in summary
    assert "The other name" in await record.as_text(await issues.numbered(crew.workspace, 1))
    given = await read("title\nŁ5\n".encode("cp1250"), encoding="windows-1250")
    assert (given.arrivals[0].values["title"], given.remarks) == ("Ł5", [])
    for encoding, cause in (("utf-8", "is not in utf-8"), ("klingon", "no encoding called klingon")):
        with pytest.raises(Refusal, match=cause):
            await read(saved, encoding=encoding)


@pytest.mark.parametrize("form", export_files.FORMATS)
async def test_an_export_comes_back_the_same_in_another_workspace(read, office, crew, form):
    await issue_import.store(crew.owner, crew.home, await read(jira()))
    await office.command('/new =1+1\n- a list; with "quotes"')
    await office.use("ceo", "note_issue", issue=5, decision="Keep it.")
    await office.command("/set 5 blocked @legal")
    other = (await workspace_acts.create_workspace(crew.owner, "other")).facts
    batch = await read(await issue_import.export(crew.owner, crew.workspace, form), f"issues.{form}")
    await issue_import.store(crew.owner, await Thread.get(await threads.home(other.id)), batch)
    before, after = await export_files.rows_of(crew.workspace), await export_files.rows_of(other.id)
    assert [row | {"source": None, "comments": 0} for row in before] == [row | {"comments": 0} for row in after]
    assert "Decisions:\n- Keep it." in await record.as_text(await issues.numbered(other.id, 5))


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text("=+-@'\t\n \";,aé", min_size=1, max_size=8))
def test_no_exported_cell_runs_as_a_formula_and_each_reads_back(tmp_path_factory, text):
    written = export_files.written([{"title": "One", "description": text}], "csv")
    cell = list(csv.reader(io.StringIO(written)))[1][1]
    assert not cell.lstrip().startswith(("=", "+", "-", "@")) and not cell.startswith("\t")
    (path := tmp_path_factory.getbasetemp() / "cell.csv").write_text(written, "utf-8")
    assert dict(sheets.read(path).rows[0].cells).get("description", "").strip() == text.strip()


async def test_the_ceo_imports_a_file_and_sends_an_export(office, crew):
    crew.repository.commit({"backlog.csv": jira(";")})
    assert "Imported 4 issues" in await office.use("ceo", "import_issues", path="backlog.csv")
    assert "outside" in await office.use("ceo", "import_issues", path=str(crew.repository.path / "backlog.csv"))
    await office.use("ceo", "export_issues", format="JSONL")
    (sent,) = await crew.events("file")
    assert [row.cells[1][1] for row in sheets.read(Path(sent.path)).rows][::2] == ["Checkout", "Coupons"]
