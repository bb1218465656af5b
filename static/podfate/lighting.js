// A finding and its lines light each other.
import { changes, editor, files, mark, pane, reveal, shownFile, unmark } from "./editor.js";
import { debounced } from "./fragments.js";

const PLACES = "a[data-file]";
let fresh = true; // whether the result's line numbers are those of the text
let decorated = [];

function rowsOf({ dataset: { file, first, last = first } }) {
  const session = fresh && files.get(file)?.session;
  return session ? [{ file, session, first: first - 1, last: last - 1 }] : [];
}

function light(places) {
  const found = places.flatMap(rowsOf);
  unmark("lit");
  for (const { session, first, last } of found) mark(session, "lit", first, last);
  return found[0];
}

// The editor scrolls only when the pointer rests, and never from under someone who is typing.
const bring = debounced((place) => editor.isFocused() || reveal(place.file, place.first), 300);

function pointAt({ target }) {
  const pointed = target.closest?.(PLACES) ?? target.closest?.(".excerpts li, .finding");
  if (!pointed && pane.contains(target)) return bring.cancel();
  const first = light(!pointed ? [] : pointed.matches(PLACES) ? [pointed] : [...pointed.querySelectorAll(PLACES)]);
  first ? bring(first) : bring.cancel();
}
document.addEventListener("pointerover", pointAt);
document.addEventListener("focusin", pointAt);

document.addEventListener("click", (event) => {
  const place = event.target.closest(PLACES);
  if (!place || !files.has(place.dataset.file)) return;
  event.preventDefault();
  pane.open = true;
  light([place]);
  reveal(place.dataset.file, place.dataset.first - 1);
  editor.container.scrollIntoView({ block: "nearest" });
});

function lightFindings(row) {
  const holds = (rows) => rows.file === shownFile() && rows.first <= row && row <= rows.last;
  for (const finding of document.querySelectorAll(".finding")) {
    const places = [...finding.querySelectorAll(PLACES)];
    for (const place of places) place.closest("li")?.classList.toggle("lit", rowsOf(place).some(holds));
    finding.classList.toggle("lit", places.flatMap(rowsOf).some(holds));
  }
}
editor.on("mousemove", (event) => lightFindings(event.getDocumentPosition().row));
editor.on("changeSelection", () => editor.isFocused() && lightFindings(editor.getCursorPosition().row));
editor.container.addEventListener("pointerleave", () => lightFindings(-1));

function clear() {
  for (const [session, row] of decorated) session.removeGutterDecoration(row, "at-fault");
  for (const { session } of files.values()) session?.clearAnnotations();
  decorated = [];
  unmark("lit", "faulty");
}

// The gutter marks each line that a finding names, and the line that cannot be read.
export function markResult(current) {
  clear();
  fresh = current;
  const rows = [...document.querySelectorAll(`.findings:not([inert]) ${PLACES}`)].flatMap(rowsOf);
  decorated = rows.map(({ session, first }) => [session, first]);
  for (const [session, row] of decorated) session.addGutterDecoration(row, "at-fault");
  const error = document.querySelector("[data-error]");
  for (const { file, session, first } of error ? rowsOf(error) : []) {
    mark(session, "faulty", first, first);
    session.setAnnotations([{ row: first, type: "error", text: error.dataset.error }]);
    pane.open = true;
    if (!editor.isFocused()) reveal(file, first);
  }
}

changes.addEventListener("typed", () => markResult(false));
