"""The Compare tab: this run against the one that it was edited from."""

from explorer.scenarios.tabs import Tab

TAB = Tab("compare", "Compare", 90, lambda view: {"parent": view.scenario.parent_id})
