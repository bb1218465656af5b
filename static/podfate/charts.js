// Draws each .chart. Plotly is large, so it is fetched only once a chart is on the page.
let library;
let turn = Promise.resolve();

function loadPlotly(src) {
  library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return library;
}

// Plotly cannot read CSS variables, so the browser computes each one.
function themed(json) {
  const probe = document.body.appendChild(document.createElement("span"));
  const colours = {};
  const figure = JSON.parse(json, (_, value) => {
    if (typeof value !== "string" || !/^var\(--[\w-]+\)$/.test(value)) return value;
    probe.style.color = value;
    return (colours[value] ??= getComputedStyle(probe).color);
  });
  figure.layout.font.family = getComputedStyle(probe).fontFamily;
  probe.remove();
  return figure;
}

async function draw(chart) {
  try {
    await loadPlotly(chart.dataset.library);
  } catch {
    library = undefined;
    chart.textContent = "The chart could not be loaded.";
    return;
  }
  // One at a time, so that the text and the charts above are painted first, and clicks are heard in between.
  turn = turn.then(painted).then(() => chart.isConnected && plot(chart)).catch(reportError);
}

function painted() {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

async function plot(chart) {
  const { data, layout } = themed(chart.dataset.figure);
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a finger scrolls the page
  chart.dispatchEvent(new CustomEvent("podfate:drawing", { bubbles: true, detail: { data, layout } }));
  const first = !chart.layout;
  await Plotly.react(chart, data, layout, { displayModeBar: false, showTips: false });
  const announce = () => chart.dispatchEvent(new Event("podfate:drawn", { bubbles: true }));
  if (first) chart.on("plotly_afterplot", announce);
  announce();
}

// A chart is drawn when it first has a width, and again when the editor's folding changes that width.
const sizes = new ResizeObserver((entries) => {
  for (const { target: chart, contentRect } of entries) {
    if (!chart.isConnected) {
      sizes.unobserve(chart);
      if (chart.layout) Plotly.purge(chart);
    } else if (contentRect.width) chart.layout ? Plotly.Plots.resize(chart) : draw(chart);
  }
});

export function drawCharts(root) {
  root.querySelectorAll(".chart").forEach((chart) => sizes.observe(chart));
}

document.addEventListener("podfate:theme", () => document.querySelectorAll(".chart.js-plotly-plot").forEach(draw));
