// The page with the editor: every way in which a change of the input begins.
import "./controls.js";
import { pane } from "./editor.js";
import { isTyping } from "./fragments.js";
import { hasTyped, redo, run, send, undo } from "./live.js";

const form = document.getElementById("editor");
const picker = document.getElementById("picker");
const paste = document.getElementById("paste");

// Any form that posts where the editor does is a change to the text in the editor.
document.addEventListener("submit", async (event) => {
  const { target } = event;
  if (target.method !== "post" || target.getAttribute("action") !== form.getAttribute("action")) return;
  event.preventDefault();
  if (target === form) return run();
  const fields = [...new FormData(target, event.submitter)];
  if (target !== paste) return send(fields, { toEnd: "toEnd" in target.dataset });
  if (await bring(fields)) paste.reset();
});

async function bring(fields) {
  document.querySelector(":popover-open")?.hidePopover();
  if (!(await send(fields, { afresh: true }))) return false;
  document.querySelectorAll(".welcome, .examples").forEach((each) => each.remove());
  scrollTo(0, 0);
  return true;
}

// The example makes way for the user's files, unless they have written in it.
function upload(files) {
  const afresh = document.querySelector(".welcome") && !hasTyped() ? [["afresh", "1"]] : [];
  bring([...afresh, ...[...files].map((file) => ["files", file])]);
}

picker.addEventListener("change", () => {
  upload(picker.files);
  picker.value = "";
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") upload(event.dataTransfer.files);
  });
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (isTyping(event) || !text.trim()) return;
  event.preventDefault();
  paste.elements.pasted.value = text;
  paste.showPopover();
});

document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  if (event.key === "Enter" && paste.contains(event.target)) return paste.requestSubmit(paste.elements.afresh);
  if (event.key.toLowerCase() !== "z" || event.target.matches("textarea, input:not([type]), input[type=search]")) return;
  event.preventDefault();
  event.shiftKey ? redo() : undo();
});

// On a phone the input is below the result, and one button goes to and fro.
const jump = document.querySelector(".jump");
let atInput = false;
new IntersectionObserver(([entry]) => {
  atInput = entry.isIntersecting && pane.open;
  jump.lastChild.textContent = atInput ? "Result" : "Edit";
}, { rootMargin: "0px 0px -50% 0px" }).observe(pane);
jump.addEventListener("click", (event) => {
  event.preventDefault();
  pane.open = true;
  atInput ? scrollTo(0, 0) : pane.scrollIntoView();
});
