// The input's files, in one Ace editor.
const form = document.getElementById("editor");
const attachedNote = document.getElementById("attached");
export const pane = document.getElementById("input");
export const files = new Map(); // by name: its size, and its session unless it is attached
export const changes = new EventTarget(); // `typed` follows each change that the user makes
let shown;
let writing = false;

ace.config.set("useStrictCSP", true);
export const editor = ace.edit("ace", {
  showPrintMargin: false,
  showFoldWidgets: false,
  displayIndentGuides: false,
  enableKeyboardAccessibility: true,
  textInputAriaLabel: "YAML editor",
  placeholder: "Write or paste manifests here, or move a control.",
});
editor.renderer.setScrollMargin(8, 8);
editor.commands.addCommand({ name: "run", bindKey: "Ctrl-Enter|Cmd-Enter", exec: () => form.requestSubmit() });
new ResizeObserver(() => editor.resize()).observe(editor.container);

const typed = () => writing || changes.dispatchEvent(new Event("typed"));

function newSession(name, text) {
  const pasted = name.includes(".txt") && !/^kind:/m.test(text);
  const session = ace.createEditSession(text);
  session.setOptions({ useWorker: false, tabSize: 2, useSoftTabs: true, newLineMode: "unix", wrap: pasted });
  if (!pasted) session.setMode("ace/mode/yaml");
  session.on("change", typed);
  return session;
}

function button(text, label, onclick) {
  return Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: text, ariaLabel: label, onclick });
}

function drawFileTabs() {
  const tabs = [...files.keys()].map((name) => {
    const tab = Object.assign(document.createElement("span"), { className: "file-tab" });
    tab.append(button(name, name, () => show(name)));
    if (files.size > 1) tab.append(button("×", `Remove ${name}`, () => remove(name)));
    return (files.get(name).tab = tab);
  });
  form.querySelector(".file-tabs").replaceChildren(...tabs);
  show(files.has(shown) ? shown : ([...files].find(([, file]) => file.session) ?? [...files][0])[0]);
}

function remove(name) {
  files.delete(name);
  drawFileTabs();
  files.get(shown).tab.firstChild.focus();
  typed();
}

export const shownFile = () => shown;

export function show(name) {
  shown = name;
  for (const [each, { tab }] of files) tab.firstChild.ariaPressed = String(each === name);
  const { session, size, tab } = files.get(name);
  tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.offsetLeft - 40;
  editor.container.hidden = !session;
  attachedNote.hidden = Boolean(session);
  attachedNote.firstChild.textContent = `${name} (${(size / 1e6).toFixed(1)} MB)`;
  if (session) editor.setSession(session);
}

export function mark(session, kind, first, last) {
  session.addMarker(new ace.Range(first, 0, last, 1), kind, "fullLine");
}

export function unmark(...kinds) {
  for (const { session } of files.values()) {
    for (const marker of Object.values(session?.getMarkers() ?? {})) {
      if (kinds.includes(marker.clazz)) session.removeMarker(marker.id);
    }
  }
}

export function reveal(name, row) {
  show(name);
  editor.resize(true);
  if (!editor.isRowFullyVisible(row)) editor.scrollToLine(row, true);
}

// Only the lines that differ are replaced, so the caret stays, and Ace's own undo takes the change back in one step.
function rewrite(session, text) {
  const before = session.doc.getAllLines();
  const after = text.split(/\r?\n/);
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  if (head === before.length && head === after.length) return null;
  head = Math.min(head, most - 1);
  while (tail < most - head - 1 && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const last = before.length - 1 - tail;
  session.markUndoGroup();
  session.replace(new ace.Range(head, 0, last, before[last].length), after.slice(head, after.length - tail).join("\n"));
  session.markUndoGroup();
  const end = after.length - 1 - tail;
  return [head, end > head && after[end] === before[last] ? end - 1 : end];
}

export function setFiles(given) {
  const old = new Map(files);
  let changed;
  files.clear();
  writing = true;
  for (const { name, size, text } of given) {
    const kept = text !== null && old.get(name)?.session;
    const rows = kept && rewrite(kept, text);
    files.set(name, { size, session: kept || (text === null ? null : newSession(name, text)) });
    if (rows) changed = [name, rows];
    else if (old.size && !old.has(name) && text) changed ??= [name, null];
  }
  writing = false;
  drawFileTabs();
  unmark("changed");
  if (!changed) return;
  const [name, rows] = changed;
  if (rows) mark(files.get(name).session, "changed", ...rows);
  reveal(name, rows ? rows[0] : 0);
}

export function appendFiles(body) {
  for (const [name, { session }] of files) {
    body.append(session ? "name" : "attached", name);
    if (session) body.append("text", session.getValue());
  }
}

changes.addEventListener("typed", () => unmark("changed"));

// Without JavaScript the files are textareas.
const written = [...form.querySelectorAll(".file")];
setFiles(written.map((each) => ({ ...each.dataset, text: each.querySelector("textarea")?.value ?? null })));
written.forEach((each) => each.remove());
