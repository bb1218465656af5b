// The controls under the editor. The server lists them, and makes the edit that each stands for.
import { pane } from "./editor.js";
import { debounced, fetchFragment, parse, replace } from "./fragments.js";
import { send } from "./live.js";

const panel = document.getElementById("controls");
const workbench = document.querySelector(".workbench");
let subject = "";
let latest;
let holding = false; // a slider is being moved, and must not be replaced
let stale = false;

function inUse() {
  const field = panel.querySelector("input:not([type]):focus");
  return holding || (field && field.value !== (field.dataset.sent ?? field.defaultValue));
}

async function load() {
  stale = true;
  if (!pane.open || !panel.open || inUse()) return;
  const mine = (latest = {});
  const query = new URLSearchParams(location.search);
  query.set("of", subject);
  const response = await fetchFragment(`${workbench.dataset.page}/controls?${query}`).catch(() => null);
  const fresh = response?.ok && parse(await response.text());
  if (!fresh || latest !== mine || inUse()) return;
  stale = false;
  for (const box of panel.querySelectorAll("[data-instead]:checked")) fresh.querySelector(`#${box.id}`)?.click();
  subject = fresh.dataset.subject ?? subject;
  replace(panel.querySelector(".controls-body"), fresh);
}

async function commit(control) {
  const field = control.querySelector("select, input:not([type])");
  const id = control.querySelector("[data-instead]:checked")?.dataset.instead ?? control.dataset.control;
  latest = null;
  field.dataset.sent = field.value;
  const taken = await send(Object.entries({ action: "control", control: id, value: field.value, automatic: 1 }));
  field.ariaInvalid = String(!taken);
}

// A held arrow key makes one change, not one for each stop on the way.
let byPointer = false;
const settle = debounced((control) => {
  holding = false;
  commit(control);
}, 200);

panel.addEventListener("pointerdown", ({ target }) => (byPointer = holding = target.type === "range"));
panel.addEventListener("keydown", () => (byPointer = false));
document.addEventListener("pointerup", () => byPointer && (holding = false));

panel.addEventListener("input", ({ target }) => {
  if (target.type !== "range") return;
  const value = target.dataset.stops.split(" ")[target.value];
  holding = true;
  target.nextElementSibling.value = value;
  target.ariaValueText = value || "not set";
  target.parentElement.classList.toggle("unset", !value);
});

panel.addEventListener("change", ({ target }) => {
  const control = target.closest("[data-control]");
  if (target.name === "subject") {
    subject = target.value;
    load();
  } else if (target.type === "range" && !byPointer) settle(control);
  else if (target.type !== "checkbox" && target.isConnected) {
    holding = false;
    commit(control);
  }
});

document.addEventListener("htmx:load", ({ target }) => target.id === "result" && !target.hasAttribute("hx-get") && load());
for (const fold of [pane, panel]) fold.addEventListener("toggle", () => stale && load());
if (!document.querySelector("#result[hx-get]")) load();
