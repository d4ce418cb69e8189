"""What pages say in the same words as chat and the terminal. A template has each under `says`."""

import re

from markupsafe import Markup, escape

from core.control.actions.admin import people_acts, preference_acts, source_acts, workspace_removal
from core.control.actions.agents import agent_model
from core.control.actions.delivery import takeover_acts
from core.control.actions.knowledge import search_acts
from core.control.actions.messages import hub_mail_acts
from core.control.commands import voice_commands
from core.control.reports import (
    attention,
    forge_reports,
    goal_reports,
    hub_reports,
    issue_reports,
    schedule_reports,
    watchdog_reports,
    worker_reports,
)
from core.team.permissions import rule_lines

SAYS = {
    "no_needs": attention.NO_NEEDS,
    "no_issues": issue_reports.NO_ISSUES,
    "no_goals": goal_reports.NO_GOALS,
    "no_schedules": schedule_reports.NO_SCHEDULES,
    "no_watchdogs": watchdog_reports.NO_WATCHDOGS,
    "no_rules": rule_lines.NO_RULES,
    "no_hits": search_acts.NO_HITS,
    "no_others_at_hub": hub_reports.NO_OTHERS,
    "names_prove_nothing": hub_mail_acts.NAMES_PROVE_NOTHING,
    "records_are_kept": agent_model.RECORDS_ARE_KEPT,
    "folder_is_untouched": source_acts.FOLDER_IS_UNTOUCHED,
    "what_removal_ends": workspace_removal.WHAT_IT_ENDS,
    "goes_to_checks": takeover_acts.GOES_TO_CHECKS,
    "what_others_learn": people_acts.WHAT_OTHERS_LEARN,
    "how_to_add_a_machine": worker_reports.HOW_TO_ADD_ONE,
    "voice_sample": voice_commands.SAMPLE,
    "local_model": forge_reports.model_in_words,
    "clock": preference_acts.clock_in_words,
}


def with_code(sentence: str) -> Markup:
    """Escaped, with each `command` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))
