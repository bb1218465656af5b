// What every page has: charts, tabs, copy buttons and popovers.
import { drawCharts } from "./charts.js";
import "./tabs.js";

drawCharts(document);
document.addEventListener("htmx:load", (event) => drawCharts(event.target));

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  } catch {
    // Plain HTTP and some iframes have no clipboard.
    getSelection().selectAllChildren(button.previousElementSibling);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

document.addEventListener("pointerdown", (event) => {
  for (const popover of document.querySelectorAll(".popover[open]")) popover.open = popover.contains(event.target);
});

document.addEventListener("keydown", (event) => {
  const popover = event.key === "Escape" && document.querySelector(".popover[open]");
  if (!popover) return;
  popover.open = false;
  popover.querySelector("summary").focus();
});
