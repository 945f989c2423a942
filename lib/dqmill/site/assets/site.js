// What the search and the tables share, and the little that an entity's page gains from a script.
"use strict";

const ROOT = document.documentElement.dataset.root;
// As in rows.py and search.py.
const ENTITY_PAGES = 4096;
const LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ς: "σ" };
const awaited = new Map();

// Every file under data/ is a call of this.
function received(name, value) {
  awaited.get(name)?.resolve(value);
}

function load(name) {
  if (!awaited.has(name)) {
    const entry = {};
    entry.promise = new Promise((resolve, reject) => {
      entry.resolve = resolve;
      const script = made("script", { src: `${ROOT}data/${name}.js?${document.documentElement.dataset.stamp}` });
      // By now a file that arrived whole has settled the promise.
      script.onload = script.onerror = () => {
        script.remove();
        reject(new Error(name));
      };
      document.head.append(script);
    });
    entry.promise.catch(() => awaited.delete(name));
    awaited.set(name, entry);
  }
  return awaited.get(name).promise;
}

function made(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[ßæœøłđðıς]/g, (letter) => LETTERS[letter])
    .replace(/[\u0300-\u036f\u02bb\u02bc\u2019']/g, "");
}

function crc32(text) {
  let sum = -1;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

function addressOf(table, id) {
  const anchor = `${table}:${id}`;
  const page = (crc32(anchor) % ENTITY_PAGES).toString(16).padStart(3, "0");
  return `${ROOT}id/${page}.html#${encodeURIComponent(anchor).replaceAll("%3A", ":")}`;
}

// A view is kept after the #, so that Back restores it and no server learns who was looked up.
function keptView() {
  return new URLSearchParams(location.hash.slice(1));
}

function keepView(view) {
  const kept = new URLSearchParams(Object.entries(view).filter(([, value]) => value));
  history.replaceState(null, "", `${location.pathname}${location.search}${view.q ? `#${kept}` : ""}`);
}

function showEntity() {
  const anchor = new URLSearchParams(`id=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("id");
  const entity = [...document.querySelectorAll(".entity")].find((one) => one.id === anchor);
  const successor = entity?.querySelector(".successor");
  if (successor) return location.replace(successor.href);
  // On a phone, each row becomes a list of labelled cells.
  for (const table of entity?.querySelectorAll(".records") ?? []) {
    const heads = table.tHead.rows[0].cells;
    for (const cell of table.querySelectorAll("td")) cell.dataset.label = heads[cell.cellIndex].textContent;
    table.classList.add("labelled");
  }
  const heading = (entity ?? document.querySelector(".absent")).querySelector("h1");
  document.title = `${heading.textContent} · ${document.querySelector(".brand").textContent}`;
}

if (document.querySelector(".absent")) {
  showEntity();
  addEventListener("hashchange", showEntity);
}
