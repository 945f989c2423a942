// Sorting, filtering and the graph's highlights. Every page can be read without them.
"use strict";

const ROWS_AT_FIRST = 50;
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function compare(a, b) {
  return Number.isNaN(a - b) ? collator.compare(a, b) : a - b;
}

// A table's view is kept in the page's entry of the browser's history, so that Back restores it.
function keep(number, view) {
  history.replaceState({ ...history.state, [`sheet${number}`]: view }, "");
}

// Returns the function that puts the rows in the view's order.
function makeSortable(table, view, change) {
  const heads = [...table.tHead.rows[0].cells];
  const sort = () => {
    if (!heads[view.column]) return;
    const keyed = [...table.tBodies[0].rows].map((row) => {
      const cell = row.cells[view.column];
      return [cell.dataset.sort ?? cell.textContent.trim(), row];
    });
    // Blanks stay last in either direction.
    keyed.sort(([a], [b]) => (a === "") - (b === "") || compare(a, b) * (view.rising ? 1 : -1));
    for (const [, row] of keyed) table.tBodies[0].append(row);
    for (const other of heads) other.removeAttribute("aria-sort");
    heads[view.column].setAttribute("aria-sort", view.rising ? "ascending" : "descending");
  };
  heads.forEach((head, column) => {
    const button = element("button", { type: "button", textContent: head.textContent });
    head.replaceChildren(button);
    button.addEventListener("click", () => {
      Object.assign(view, { column, rising: view.column !== column || !view.rising });
      sort();
      change();
    });
  });
  return sort;
}

// Returns the function that shows the rows which match, the first few until all are asked for.
// Paper has no button to ask with, so the later rows are hidden from screens only.
function makeFilterable(sheet, table, view, change) {
  const input = element("input", { type: "search", placeholder: "Filter", autocomplete: "off", value: view.words ?? "" });
  input.setAttribute("aria-label", `Filter: ${sheet.dataset.filter}`);
  const tally = element("output");
  const more = element("button", { type: "button", className: "more" });
  const bar = element("div", { className: "filter" });
  bar.append(input, tally);
  sheet.prepend(bar);
  sheet.append(more);
  const rows = table.tBodies[0].rows;
  const texts = new Map([...rows].map((row) => [row, row.textContent.toLowerCase()]));
  input.addEventListener("input", () => change({ words: input.value }));
  more.addEventListener("click", () => {
    change({ all: true });
    table.parentElement.focus({ preventScroll: true });
  });
  return () => {
    // A row that is linked to has to be there to be reached.
    const most = view.all || rows[0].id ? Infinity : ROWS_AT_FIRST;
    const words = input.value.toLowerCase().split(/\s+/);
    let found = 0;
    for (const row of [...rows]) {
      row.hidden = !words.every((word) => texts.get(row).includes(word));
      row.classList.toggle("later", !row.hidden && ++found > most);
    }
    tally.value = input.value ? `${found} of ${rows.length}` : "";
    more.textContent = `Show all ${found.toLocaleString("en")}`;
    more.hidden = found <= most;
  };
}

document.querySelectorAll(".sheet").forEach((sheet, number) => {
  const table = sheet.querySelector("table");
  const view = { ...history.state?.[`sheet${number}`] };
  const change = (changes) => {
    Object.assign(view, changes);
    show();
    keep(number, view);
  };
  const show = sheet.dataset.filter ? makeFilterable(sheet, table, view, change) : () => {};
  if ("sortable" in table.dataset) makeSortable(table, view, change)();
  show();
});

// A grid that is wider than the screen opens at its first failure.
for (const grid of document.querySelectorAll(".grid")) {
  const cell = grid.querySelector(".error, .fail, .warn");
  if (cell) grid.parentElement.scrollLeft = cell.offsetLeft - grid.rows[0].cells[0].offsetWidth - 50;
}

for (const box of document.querySelectorAll(".graph a")) {
  const step = box.hash.slice(1);
  const light = (on) => () => {
    for (const path of document.querySelectorAll(`[data-ends~="${step}"]`)) {
      path.classList.toggle("lit", on);
      path.parentNode.append(path);
    }
  };
  for (const event of ["mouseenter", "focus"]) box.addEventListener(event, light(true));
  for (const event of ["mouseleave", "blur"]) box.addEventListener(event, light(false));
  box.addEventListener("click", () => {
    const row = document.getElementById(step);
    row.hidden = false;
    row.querySelector("details").open = true;
  });
}
