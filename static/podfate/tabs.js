// The tabs and their time cursor. What they show is a URL, which the address bar follows beside the editor.
import { debounced, fetchFragment, isTyping, parse, replace } from "./fragments.js";

const latest = new WeakMap();
const workbench = document.querySelector(".workbench");
let scrubbing = null;
let showing;
let turn = Promise.resolve();

function here(tabs) {
  return new URL(tabs.dataset.here, location);
}

function changed(tabs, changes) {
  const url = here(tabs);
  for (const [name, value] of Object.entries(changes)) url.searchParams.set(name, value);
  return url;
}

function show(tabs, url) {
  return (showing = load(tabs, url));
}

async function load(tabs, url) {
  url.search = new URLSearchParams([...url.searchParams].filter(([, value]) => value));
  latest.set(tabs, url);
  tabs.dataset.here = url.pathname + url.search;
  tabs.ariaBusy = "true";
  if (workbench?.dataset.page === url.pathname) document.dispatchEvent(new CustomEvent("podfate:view", { detail: url }));
  const response = await fetchFragment(tabs.dataset.source + url.search).catch(() => null);
  const fresh = response?.ok && parse(await response.text());
  if (latest.get(tabs) !== url || !tabs.isConnected) return;
  if (!fresh) return location.assign(url);
  // The slider must outlive a drag, so meanwhile only what stands around it is replaced.
  if (scrubbing !== tabs) return replace(tabs, fresh);
  for (const part of [".tab-panel", ".cursor-event"]) replace(tabs.querySelector(part), fresh.querySelector(part));
  tabs.ariaBusy = null;
}

// A plain link or GET form to the scenario's own page swaps the tabs alone.
function follow(event, tabs, url) {
  if (!tabs || url.pathname !== tabs.dataset.page || url.searchParams.has("edit")) return;
  event.preventDefault();
  show(tabs, url);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.metaKey || event.ctrlKey || event.defaultPrevented) return;
  const url = new URL(link.href);
  if (!link.matches("[data-view]")) return follow(event, link.closest(".tabs"), url);
  const tabs = link.closest(".result").querySelector(".tabs");
  follow(event, tabs, changed(tabs, Object.fromEntries(url.searchParams)));
  tabs.scrollIntoView();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "get" || event.defaultPrevented) return;
  const url = new URL(form.getAttribute("action") ?? "", location);
  url.search = new URLSearchParams(new FormData(form, event.submitter));
  follow(event, form.closest(".tabs"), url);
});

function instant(slider) {
  return { t: slider.valueAsNumber < Number(slider.max) ? slider.value : "" };
}

const filter = debounced((result) => result?.querySelector(".filters")?.requestSubmit(), 250);
const scrub = debounced((tabs, slider) => show(tabs, changed(tabs, instant(slider))), 60);

document.addEventListener("input", ({ target }) => {
  if (target.closest(".filters")) filter(target.closest(".result"));
  if (!target.closest(".scrubber")) return;
  scrubbing = target.closest(".tabs");
  scrubbing.querySelector(".cursor-time b").textContent = `${target.value} s`;
  scrubbing.querySelectorAll(".chart[data-timed]").forEach(placeCursor);
  scrub(scrubbing, target);
});

function release() {
  if (!scrubbing) return;
  const tabs = scrubbing;
  scrubbing = null;
  scrub.cancel();
  show(tabs, changed(tabs, instant(tabs.querySelector(".scrubber input"))));
}
document.addEventListener("change", release);
document.addEventListener("pointerup", release);

const STEPS = { "[": "previous", "]": "next" };
const SLIDER_STEPS = { ArrowLeft: "previous", ArrowDown: "previous", ArrowRight: "next", ArrowUp: "next" };

document.addEventListener("keydown", (event) => {
  const way = STEPS[event.key] ?? (event.target.closest?.(".scrubber") && SLIDER_STEPS[event.key]);
  if (!way || isTyping(event) || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  event.preventDefault();
  if (event.repeat && document.querySelector(".tabs[aria-busy]")) return;
  const root = event.target.closest(".result") ?? document;
  // Each press waits for the view on its way, which holds the next link.
  turn = turn.then(async () => {
    await showing;
    const link = root.querySelector(`#${way}-event[href]`);
    return link && show(link.closest(".tabs"), new URL(link.href));
  });
});

// Where a chart's plots are on screen.
function plotArea(chart) {
  const boxes = [...chart.querySelectorAll(".nsewdrag")].map((plot) => plot.getBoundingClientRect());
  if (!boxes.length) return null;
  const top = Math.min(...boxes.map((box) => box.top));
  return new DOMRect(boxes[0].left, top, boxes[0].width, Math.max(...boxes.map((box) => box.bottom)) - top);
}

function placeCursor(chart) {
  const slider = chart.closest(".tabs")?.querySelector(".scrubber input");
  const area = plotArea(chart);
  if (!slider || !area) return;
  const [start, end] = chart.layout.xaxis.range;
  const share = (slider.valueAsNumber - start) / (end - start);
  const box = chart.getBoundingClientRect();
  const line = chart.querySelector(".chart-cursor") ?? chart.appendChild(Object.assign(document.createElement("i"), { className: "chart-cursor" }));
  line.hidden = share < 0 || share > 1;
  line.style.cssText = `left: ${area.left - box.left + share * area.width}px; top: ${area.top - box.top}px; height: ${area.height}px`;
}

document.addEventListener("podfate:drawn", ({ target }) => target.matches("[data-timed]") && placeCursor(target));

function arrange(root) {
  root.querySelectorAll(".chart[data-timed]").forEach(placeCursor);
  for (const tab of root.querySelectorAll(".tab-list [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.offsetWidth) / 2;
  }
}
document.addEventListener("htmx:load", ({ target }) => arrange(target));
arrange(document);

// A click on a timed chart moves the cursor there, and selects the pod whose lane it is on. A drag zooms.
let pressed = null;
document.addEventListener("pointerdown", (event) => (pressed = event.target.closest(".tabs .chart[data-timed]") && event));
document.addEventListener("pointerup", ({ clientX: x, clientY: y }) => {
  const chart = pressed?.button === 0 && Math.hypot(x - pressed.clientX, y - pressed.clientY) < 5 && pressed.target.closest(".chart");
  const area = chart && plotArea(chart);
  if (!area || y < area.top || y > area.bottom) return;
  const along = ([start, end], share) => start + share * (end - start);
  const { xaxis, yaxis, meta } = chart.layout;
  const pod = meta?.pods?.[Math.round(along(yaxis.range, (area.bottom - y) / area.height))];
  const t = x >= area.left && Math.max(along(xaxis.range, (x - area.left) / area.width), 0).toFixed(3);
  const tabs = chart.closest(".tabs");
  show(tabs, changed(tabs, { ...(t && { t }), ...(pod && { pod }) }));
});

// A shared link lands on the same view.
document.addEventListener("toggle", ({ target }) => {
  const holder = target.querySelector?.("[data-view-link]");
  const tabs = target.closest(".result")?.querySelector(".tabs");
  if (!holder || !tabs) return;
  const link = holder.dataset.viewLink + here(tabs).search;
  holder.querySelector("code").textContent = holder.querySelector("[data-copy]").dataset.copy = link;
}, true);
