"""Will this program hurt this robot? docs/commands.md is the manual."""

from twin_node.tools.check.duty import duty_of
from twin_node.tools.check.sag import WorstSag, worst_sag
from twin_node.tools.check.verdict import Verdict, judge

__all__ = ["Verdict", "WorstSag", "duty_of", "judge", "worst_sag"]
