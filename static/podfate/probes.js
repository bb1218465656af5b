// Draws the passes of a probe that the zoom brings into view. The page holds only spans, which may have millions.
const MARK_WIDTH = 6;
const drawn = new WeakMap();

function words([, first, step, , took, run, threshold, text], index, stride) {
  const count = run + index + 1;
  return [
    `${text}${took ? ` after ${took} ms` : ""}`,
    `at ${((first + index * step) / 1000).toFixed(3)} s`,
    threshold && (count <= threshold ? `${count} of ${threshold} toward the threshold` : `${count} in a row`),
    stride > 1 && `1 pass in ${stride} is drawn: zoom in for all`,
  ].filter(Boolean).join("<br>");
}

function marks(spans, since, until, grain) {
  const found = { x: [null], y: [null], hovertext: [""] }; // a trace with no point would leave the legend
  for (const span of spans) {
    const [row, first, step, passes] = span;
    const stride = Math.ceil(grain / step);
    const last = Math.min(Math.floor((until - first) / step), passes - 1);
    for (let index = Math.max(Math.ceil((since - first) / step), 0); index <= last; index += stride) {
      found.x.push((first + index * step) / 1000);
      found.y.push(row);
      found.hovertext.push(words(span, index, stride));
    }
  }
  return found;
}

// A bar is cut to the view, so that its words stay in sight.
function bars(phases, since, until) {
  const cut = phases.map((phase) => phase.map((time) => Math.min(Math.max(time, since), until) / 1000));
  return { base: cut.map(([start]) => start), x: cut.map(([start, end]) => end - start || null) };
}

// What each trace lacks for the view, unless it has that already.
function missing(chart, { data, layout }) {
  if (!data?.[0]?.meta?.phases) return null;
  const [since, until] = layout.xaxis.range.map((seconds) => seconds * 1000);
  const view = `${since} ${until} ${chart.clientWidth}`;
  if (drawn.get(data[0]) === view) return null;
  drawn.set(data[0], view);
  const grain = ((until - since) * MARK_WIDTH) / chart.clientWidth;
  return data.map(({ meta }) => (meta?.spans ? marks(meta.spans, since, until, grain) : meta?.phases && bars(meta.phases, since, until)));
}

function fill(chart) {
  const found = missing(chart, chart);
  if (!found) return;
  const column = (name) => found.map((each) => each?.[name]); // Plotly leaves an undefined one as it is
  Plotly.restyle(chart, { x: column("x"), y: column("y"), base: column("base"), hovertext: column("hovertext") });
}

// Filling a chart before it is drawn saves drawing it twice.
document.addEventListener("podfate:drawing", ({ target, detail }) => {
  missing(target, detail)?.forEach((points, index) => Object.assign(detail.data[index], points));
});
document.addEventListener("podfate:drawn", ({ target }) => fill(target));
document.querySelectorAll(".probed .chart").forEach(fill);

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".probe-zooms [data-range]");
  const chart = button?.closest(".probed").querySelector(".chart");
  if (chart?.layout) Plotly.relayout(chart, { "xaxis.range": button.dataset.range.split(",").map(Number) });
});
