// Each canvas names a kind of chart and carries its figures. Chart.js draws it.
"use strict";

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

function axes(x, y) {
  return {
    x: { grid: { display: false }, border: { color: colour("quiet") }, ...x,
      ticks: { maxRotation: 0, autoSkipPadding: 24, ...x.ticks } },
    y: { grid: { color: colour("rule"), drawTicks: false }, border: { display: false }, ...y,
      ticks: { padding: 6, maxTicksLimit: 5, callback: (value) => compact.format(value), ...y.ticks } },
  };
}

function hatching() {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 });
  const pen = tile.getContext("2d");
  pen.fillStyle = colour("amber");
  pen.fillRect(0, 0, 6, 6);
  pen.strokeStyle = colour("ink");
  pen.lineWidth = 0.7;
  pen.stroke(new Path2D("M0 6L6 0"));
  return pen.createPattern(tile, "repeat");
}

function months(rows) {
  const line = (label, place, look) => ({ label, data: rows.map((row) => row[place]), ...look });
  const paint = (name) => ({ borderColor: colour(name), backgroundColor: colour(name) });
  const isLong = rows.length > 30;
  const year = (place) => (rows[place][0].startsWith("Jan") ? rows[place][0].slice(4) : null);
  return {
    type: "line",
    data: {
      labels: rows.map(([month]) => month),
      datasets: [
        line("Mean score to date", 4, { ...paint("blue"), borderWidth: 2.5, pointRadius: 0 }),
        line("% valid to date", 5, { ...paint("ink"), borderWidth: 1.5, borderDash: [4, 3], pointRadius: 0 }),
        line("The month’s mean score", 2, { ...paint("blue-soft"), showLine: false, pointRadius: 2.5 }),
        line("The month’s % valid", 3, { ...paint("quiet"), showLine: false, pointRadius: 2.5, pointStyle: "crossRot" }),
      ].map((set) => ({ ...set, clip: false })),
    },
    options: {
      layout: { padding: { top: 4, right: 4 } },
      scales: axes({ ticks: isLong ? { callback: year, autoSkip: rows.length > 100 } : {} }, { min: 0, max: 100, ticks: { stepSize: 25 } }),
      plugins: { tooltip: { callbacks: { footer: ([item]) => `Files: ${rows[item.dataIndex][1]}` } } },
    },
  };
}

function scores({ edges, accepted, possible, rejected, threshold }) {
  const bars = (label, counts, look) => ({
    label, ...look, minBarLength: 3, barPercentage: 0.92, categoryPercentage: 1,
    data: counts.map((count, at) => ({ x: (edges[at] + edges[at + 1]) / 2, y: count || null })),
  });
  const range = ([{ dataIndex: at }]) => `Score ${edges[at].toFixed(3)} to ${edges[at + 1].toFixed(3)}`;
  const marker = {
    afterDatasetsDraw({ ctx: pen, chartArea: area, scales }) {
      const x = scales.x.getPixelForValue(Math.max(threshold, edges[0]));
      const isRight = x > (area.left + area.right) / 2;
      pen.save();
      pen.strokeStyle = pen.fillStyle = colour("ink");
      pen.setLineDash([3, 3]);
      pen.stroke(new Path2D(`M${x} ${area.top - 16}V${area.bottom}`));
      pen.font = `600 12px ${Chart.defaults.font.family}`;
      pen.textAlign = isRight ? "right" : "left";
      pen.fillText(`Threshold ${+threshold.toFixed(3)}`, x + (isRight ? -6 : 6), area.top - 7);
      pen.restore();
    },
  };
  return {
    type: "bar",
    plugins: [marker],
    data: {
      datasets: [
        bars("Accepted", accepted, { backgroundColor: colour("blue") }),
        bars("Needs a verdict", possible, { backgroundColor: hatching() }),
        bars("Rejected", rejected, { backgroundColor: colour("panel"), borderColor: colour("quiet"), borderWidth: 1 }),
      ],
    },
    options: {
      layout: { padding: { top: 18 } },
      scales: axes(
        { type: "linear", min: edges[0], max: 1, offset: false, stacked: true, ticks: { stepSize: edges[0] < 0.6 ? 0.1 : 0.05 } },
        { stacked: true, ticks: { precision: 0 } },
      ),
      plugins: { tooltip: { callbacks: { title: (items) => (items.length ? range(items) : "") } } },
    },
  };
}

function metric({ labels, points, judged, low, high, status }) {
  const only = (special, usual) => points.map((_, at) => (at === judged ? special : usual));
  const edge = (label, value, fill) => ({
    label, fill, data: points.map(() => value), borderWidth: 0, pointRadius: 0, pointHoverRadius: 0,
    backgroundColor: colour("blue-tint"),
  });
  const band = low === null || high === null ? [] : [edge("Highest allowed", high, "+1"), edge("Lowest allowed", low, false)];
  const atEnds = (at) => (at === 0 || at === labels.length - 1 ? shortened(labels[at]) : null);
  const judgedColour = colour(status === "fail" ? "red" : "ink");
  return {
    type: "line",
    data: {
      labels,
      datasets: [
        {
          label: "Value", data: points, clip: false, borderColor: colour("blue"), borderWidth: 1.75,
          pointRadius: only(6, 0), pointStyle: only("rectRot", "circle"), pointBorderWidth: 0,
          pointBackgroundColor: only(judgedColour, colour("blue")),
        },
        ...band,
      ],
    },
    options: {
      layout: { padding: { top: 6, right: 8 } },
      scales: axes({ ticks: { autoSkip: false, align: "inner", callback: atEnds } }, {}),
      plugins: { filler: { drawTime: "beforeDraw" } },
    },
  };
}

// A figure over time, with the points that fail or warn marked.
function course({ labels, points, statuses = [], range = {} }) {
  const marks = points.map((_, at) => ({ error: "red", fail: "red", warn: "amber" })[statuses[at]]);
  const atEnds = (at) => (at === 0 || at === labels.length - 1 ? labels[at] : null);
  const line = {
    label: "Value", data: points, clip: false, borderColor: colour("blue"), borderWidth: 1.75, pointBorderWidth: 0,
    pointRadius: marks.map((mark) => (mark ? 6 : 2)), pointStyle: marks.map((mark) => (mark ? "rectRot" : "circle")),
    pointBackgroundColor: marks.map((mark) => colour(mark ?? "blue")),
  };
  return {
    type: "line",
    data: { labels, datasets: [line] },
    options: {
      layout: { padding: { top: 6, right: 8 } },
      scales: axes({ ticks: { autoSkip: false, align: "inner", callback: atEnds } }, range),
    },
  };
}

// A batch is called `year_2018-month_01`, and a build by its time and a checksum.
function shortened(label) {
  return label.replace(/[a-z]+_(?=\d)/g, "").slice(0, 16);
}

function spread({ counts }) {
  const bars = { label: "Rows", data: counts.map((count) => count || null), backgroundColor: colour("blue-soft") };
  return {
    type: "bar",
    data: { labels: counts.map(() => ""), datasets: [{ ...bars, minBarLength: 2, barPercentage: 0.92, categoryPercentage: 1 }] },
    options: { scales: axes({ ticks: { display: false }, grid: { display: false, drawTicks: false } }, { display: false, max: Math.max(...counts) }) },
  };
}

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en" });
Object.assign(Chart.defaults.interaction, { mode: "index", intersect: false });
Chart.defaults.font.family = colour("sans");
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;
Chart.defaults.plugins.tooltip.filter = (item) => item.parsed.y !== null;

const kinds = { months, scores, history: metric, course, spread };

function draw() {
  Chart.defaults.color = colour("quiet");
  for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, kinds[canvas.dataset.kind](JSON.parse(canvas.dataset.chart)));
  }
}

draw();
// A canvas keeps the colours that it was painted in.
for (const query of ["(prefers-color-scheme: dark)", "print"]) matchMedia(query).addEventListener("change", draw);
