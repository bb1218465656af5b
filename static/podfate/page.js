// What every page has: charts, copy buttons, and tabs that load in place.
import { drawCharts } from "./charts.js";

drawCharts(document);
document.addEventListener("htmx:load", (event) => drawCharts(event.target));

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// Inside the tabs, a plain link or GET form to the scenario's own page swaps the tabs alone.
function showInTabs(event, tabs, url) {
  if (!tabs || url.pathname !== tabs.dataset.page || url.searchParams.has("edit")) return;
  event.preventDefault();
  if (document.querySelector(".workbench")) history.replaceState(history.state, "", url.pathname + url.search);
  htmx.ajax("GET", tabs.dataset.source + url.search, { target: "#tabs", swap: "outerHTML" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !event.metaKey && !event.ctrlKey) showInTabs(event, link.closest("#tabs"), new URL(link.href));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "get" || event.defaultPrevented) return;
  const url = new URL(form.action);
  url.search = new URLSearchParams(new FormData(form, event.submitter));
  showInTabs(event, form.closest("#tabs"), url);
});
