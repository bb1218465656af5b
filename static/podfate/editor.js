// One Ace editor over the form's textareas, which stay the truth about what is submitted.
const form = document.getElementById("editor");
const pane = form.closest("details");
const picker = form.elements.files;
const files = new Map();

ace.config.set("useStrictCSP", true);
const editor = ace.edit("ace", {
  showPrintMargin: false,
  showFoldWidgets: false,
  displayIndentGuides: false,
  enableKeyboardAccessibility: true,
  textInputAriaLabel: "YAML editor",
});
editor.renderer.setScrollMargin(8, 8);
editor.commands.addCommand({ name: "run", bindKey: "Ctrl-Enter|Cmd-Enter", exec: () => form.requestSubmit() });
new ResizeObserver(() => editor.resize()).observe(editor.container);

function button(text, label, onclick) {
  return Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: text, ariaLabel: label, onclick });
}

function addFile(element) {
  const name = element.dataset.name;
  const textarea = element.querySelector("textarea");
  const tab = Object.assign(document.createElement("span"), { className: "file-tab" });
  tab.append(button(name, name, () => show(name)));
  if (form.querySelectorAll(".file").length > 1) tab.append(button("×", `Remove ${name}`, () => removeFile(name)));
  form.querySelector(".file-tabs").append(tab);
  const session = textarea && ace.createEditSession(textarea.value);
  session?.setOptions({ useWorker: false, tabSize: 2, useSoftTabs: true });
  session?.setMode("ace/mode/yaml");
  session?.on("change", () => (textarea.value = session.getValue()));
  files.set(name, { element, tab, session });
}

function removeFile(name) {
  if (files.size === 1) return;
  files.get(name).element.remove();
  files.get(name).tab.remove();
  files.delete(name);
  show(files.keys().next().value);
}

function show(name) {
  for (const [each, file] of files) {
    file.tab.firstChild.ariaPressed = String(each === name);
    file.element.hidden = each !== name;
  }
  const session = files.get(name).session;
  editor.container.hidden = !session;
  if (session) editor.setSession(session);
}

function clearMarks() {
  for (const { session } of files.values()) {
    session?.clearAnnotations();
    for (const marker of Object.values(session?.getMarkers() ?? {})) {
      if (["lit", "faulty"].includes(marker.clazz)) session.removeMarker(marker.id);
    }
  }
}

function mark({ file, first, last = first, error }) {
  const session = files.get(file)?.session;
  if (!session) return;
  pane.open = true;
  show(file);
  clearMarks();
  session.addMarker(new ace.Range(first - 1, 0, last - 1, 1), error ? "faulty" : "lit", "fullLine");
  if (error) session.setAnnotations([{ row: first - 1, type: "error", text: error }]);
  editor.resize(true);
  editor.scrollToLine(first - 1, true);
}

function markError() {
  const error = document.querySelector("[data-error]");
  error ? mark(error.dataset) : clearMarks();
}

form.querySelectorAll(".file").forEach(addFile);
show(files.keys().next().value);
markError();
document.addEventListener("htmx:load", (event) => event.target.id === "result" && markError());

document.addEventListener("click", (event) => {
  const place = event.target.closest("a[data-file]");
  if (!place) return;
  event.preventDefault();
  mark(place.dataset);
  editor.container.scrollIntoView({ block: "nearest" });
});

picker.addEventListener("change", () => form.requestSubmit());
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    picker.files = event.dataTransfer.files;
    form.requestSubmit();
  });
}
