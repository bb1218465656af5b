"""The What if tab, which leads to the questions that take many runs."""

from explorer.scenarios.questions.choices import choices
from explorer.scenarios.tabs import Tab

TAB = Tab("whatif", "What if", 95, choices)
