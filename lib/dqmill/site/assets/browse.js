// Filters a table, loading its pieces one after another until the screen is full.
"use strict";

const ROWS_AT_ONCE = 100;
const PAUSE = 150;

const sheet = document.querySelector(".browse");
const table = JSON.parse(sheet.dataset.table);
const [input, select, exact, tally, body, more] = ["[type=search]", "select", "[type=checkbox]", "output", "tbody", ".more"].map(
  (selector) => sheet.querySelector(selector),
);
const counted = (number) => number.toLocaleString("en");

function matcher(query) {
  const places = select.value ? [table.shown.indexOf(select.value)] : [...table.shown.keys()];
  if (!query) return () => true;
  if (exact.checked) return (row) => places.some((place) => row[place] === query);
  const words = folded(query).split(/\s+/);
  return (row) => {
    const text = folded(places.map((place) => row[place]).join(" "));
    return words.every((word) => text.includes(word));
  };
}

function rowOf(cells) {
  const shown = (cell, place) => (cell && table.linked[place] ? made("a", { href: addressOf(table.linked[place], cell) }, cell) : cell);
  return made("tr", {}, ...cells.map((cell, place) => made("td", {}, shown(cell, place))));
}

let view;
function start() {
  const q = input.value.trim();
  keepView({ column: select.value, exact: exact.checked && "1", q });
  view = { q, matches: matcher(q), piece: 0, seen: 0, found: [], wanted: ROWS_AT_ONCE };
  return fill(view);
}

async function fill(own) {
  more.hidden = true;
  while (own.found.length < own.wanted && own.piece < table.pieces) {
    tally.value = `Looking: ${counted(own.seen)} of ${counted(table.rows)} rows so far.`;
    const name = `rows/${table.stem}/${own.piece}`;
    const columns = await load(name).catch(() => null);
    if (own !== view) return;
    if (!columns) {
      body.replaceChildren();
      tally.value = "The rows could not be loaded. Check the connection and try again.";
      return;
    }
    // A large table would fill a phone's memory. The browser's cache has the file.
    awaited.delete(name);
    for (const place of columns[0].keys()) {
      const row = columns.map((column) => column[place]);
      if (own.matches(row)) own.found.push(row);
    }
    own.seen += columns[0].length;
    own.piece++;
  }
  const shown = own.found.slice(0, own.wanted);
  const isWhole = own.piece === table.pieces;
  body.replaceChildren(...shown.map(rowOf));
  const total = own.q ? `${isWhole ? "" : "at least "}${counted(own.found.length)} matching` : counted(table.rows);
  tally.value = `Showing ${counted(shown.length)} of ${total} rows.`;
  more.hidden = isWhole && shown.length === own.found.length;
}

function restore() {
  const kept = keptView();
  if (!kept.has("q")) return;
  input.value = kept.get("q");
  select.value = table.shown.includes(kept.get("column")) ? kept.get("column") : "";
  exact.checked = kept.has("exact");
  start();
}

let timer;
sheet.querySelector(".filter").addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(start, PAUSE);
});
more.addEventListener("click", async () => {
  if (!view) await start();
  view.wanted += ROWS_AT_ONCE;
  fill(view);
});
addEventListener("hashchange", restore);
sheet.querySelector(".filter").hidden = false;
more.hidden = body.rows.length >= table.rows;
restore();
