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

function makeSortable(table, afterSorting) {
  const heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, place) => {
    const button = element("button", { type: "button", textContent: head.textContent });
    head.replaceChildren(button);
    button.addEventListener("click", () => {
      const rising = head.getAttribute("aria-sort") !== "ascending";
      const keyed = [...table.tBodies[0].rows].map((row) => {
        const cell = row.cells[place];
        return [cell.dataset.sort ?? cell.textContent.trim(), row];
      });
      // Blanks stay last in either direction.
      keyed.sort(([a], [b]) => (a === "") - (b === "") || compare(a, b) * (rising ? 1 : -1));
      for (const [, row] of keyed) table.tBodies[0].append(row);
      for (const other of heads) other.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", rising ? "ascending" : "descending");
      afterSorting();
    });
  });
}

// Returns the function that shows the rows which match, the first few until all are asked for.
function makeFilterable(sheet, table) {
  const input = element("input", { type: "search", placeholder: "Filter" });
  input.setAttribute("aria-label", `Filter: ${sheet.dataset.filter}`);
  const tally = element("output");
  const more = element("button", { type: "button", className: "more" });
  const bar = element("div", { className: "filter" });
  bar.append(input, tally);
  sheet.prepend(bar);
  sheet.append(more);
  const rows = table.tBodies[0].rows;
  const texts = new Map([...rows].map((row) => [row, row.textContent.toLowerCase()]));
  // A row that is linked to has to be there to be reached.
  let most = rows[0].id ? Infinity : ROWS_AT_FIRST;
  const show = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    let found = 0;
    for (const row of [...rows]) {
      row.hidden = !words.every((word) => texts.get(row).includes(word)) || ++found > most;
    }
    tally.value = input.value ? `${found} of ${rows.length}` : "";
    more.textContent = `Show all ${found.toLocaleString("en")}`;
    more.hidden = found <= most;
  };
  input.addEventListener("input", show);
  more.addEventListener("click", () => {
    most = Infinity;
    show();
    table.parentElement.focus({ preventScroll: true });
  });
  show();
  return show;
}

for (const sheet of document.querySelectorAll(".sheet")) {
  const table = sheet.querySelector("table");
  const show = sheet.dataset.filter ? makeFilterable(sheet, table) : () => {};
  if ("sortable" in table.dataset) makeSortable(table, show);
}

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
