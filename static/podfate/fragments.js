// Fetches a part of the page and puts it in place, keeping what the reader had: focus, folds, scroll and charts.

export function fetchFragment(url) {
  return fetch(url, { headers: { "HX-Request": "true", "HX-Current-URL": location.href } });
}

export function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
}

function twin(root, element, attribute) {
  return root.querySelector(`[${attribute}="${CSS.escape(element.getAttribute(attribute))}"]`);
}

export function replace(old, fresh) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const scrolls = [...old.querySelectorAll("[data-scroll]")].map((each) => [each, each.scrollLeft, each.scrollTop]);
  for (const fold of old.querySelectorAll("details[data-keep]")) twin(fresh, fold, "data-keep")?.toggleAttribute("open", fold.open);
  const charts = [...old.querySelectorAll(".chart")];
  fresh.querySelectorAll(".chart").forEach((chart, index) => {
    if (charts[index]?.dataset.figure === chart.dataset.figure) chart.replaceWith(charts[index]);
  });

  old.replaceWith(fresh);
  // A parsed script does not run, but a copy of it does.
  for (const { src, type } of fresh.querySelectorAll("script[src]")) {
    document.head.appendChild(Object.assign(document.createElement("script"), { src, type })).remove();
  }
  for (const [each, left, top] of scrolls) twin(fresh, each, "data-scroll")?.scrollTo(left, top);
  if (focused) refocus(fresh, focused);
  htmx.process(fresh);
  htmx.trigger(fresh, "htmx:load", { elt: fresh });
}

function refocus(fresh, focused) {
  const attribute = ["id", "href", "name"].find((name) => focused.getAttribute(name));
  const heir = attribute && twin(fresh, focused, attribute);
  if (!heir) fresh.tabIndex = -1;
  (heir || fresh).focus({ preventScroll: true });
  if (!heir || !["text", "search"].includes(heir.type)) return;
  if (heir.type === "search") heir.value = focused.value; // the reader may have typed on
  heir.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

export function debounced(action, milliseconds) {
  let timer;
  const later = (...values) => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds, ...values);
  };
  return Object.assign(later, { cancel: () => clearTimeout(timer) });
}

export function isTyping(event) {
  return event.target.matches?.("textarea, select, input:not([type=range], [type=checkbox], [type=file])");
}
