// Finds names in the index that search.py writes.
"use strict";

const RESULTS_AT_ONCE = 20;
const MOST_WORDS = 8;
const PAUSE = 50;
// How well a word of a name fits one of the query. A word that fits at all outweighs these.
const [SAME, BEGUN, MISTYPED, FITS] = [4, 2, 1, 100];

const box = document.querySelector(".search");
const index = JSON.parse(box.dataset.index);
const [input, tally, list, more] = ["input", "output", "ul", "button"].map((tag) => box.querySelector(tag));

function keysOf(word) {
  const start = [...word].slice(0, 4);
  if (word.startsWith("#") || start.length < 3) return [word];
  return [start.slice(0, 3), ...start.map((_, out) => start.filter((_, n) => n !== out))].map((key) => key.join(""));
}

// One letter added, dropped or changed, or two neighbours swapped.
function isTypoOf(a, b) {
  if (Math.abs(a.length - b.length) > 1 || Math.min(a.length, b.length) < 3) return false;
  let n = 0;
  while (n < a.length && a[n] === b[n]) n++;
  const agree = (x, y) => a.slice(n + x) === b.slice(n + y);
  return agree(1, 1) || agree(1, 0) || agree(0, 1) || (a[n] === b[n + 1] && a[n + 1] === b[n] && agree(2, 2));
}

function fit(asked, word) {
  if (word === asked) return SAME;
  if (asked.startsWith("#") || word.startsWith("#")) return 0;
  if (asked.length >= 3 && word.startsWith(asked)) return BEGUN;
  return isTypoOf(asked, word) ? MISTYPED : 0;
}

// The number of each card that has a fitting word, with its best fit.
async function holders(asked) {
  const shards = await Promise.all(keysOf(asked).map((key) => load(`words/${crc32(key) % index.shards}`)));
  const fitting = new Map(shards.flat().filter(([word]) => fit(asked, word)));
  const found = new Map();
  await Promise.all(
    [...fitting].map(async ([word, entry]) => {
      const score = fit(asked, word);
      let number = 0;
      for (const gap of Array.isArray(entry) ? entry : await load(`common/${entry}`)) {
        number += gap;
        found.set(number, Math.max(score, found.get(number) ?? 0));
      }
    }),
  );
  return found;
}

// The cards that fit the most words, best first, each with how it falls short.
async function search(query) {
  const all = folded(query).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const words = [...new Set(all)].slice(0, MOST_WORDS);
  if (!words.length) return [];
  const [byId, ...byWord] = await Promise.all([`#${all.join("")}`, ...words].map(holders));
  const scores = new Map();
  for (const found of byWord) {
    for (const [number, score] of found) scores.set(number, (scores.get(number) ?? 0) + FITS + score);
  }
  for (const number of byId.keys()) scores.set(number, words.length * (FITS + SAME) + 1);
  let most = 0;
  for (const score of scores.values()) most = Math.max(most, Math.floor(score / FITS));
  return [...scores]
    .filter(([, score]) => score >= most * FITS)
    .sort(([a, x], [b, y]) => y - x || a - b)
    .map(([number]) => {
      const isMistyped = !byId.has(number) && byWord.some((found) => found.get(number) === MISTYPED);
      return { number, remark: most < words.length ? "partial match" : isMistyped ? "similar spelling" : "" };
    });
}

async function itemOf({ number, remark }) {
  const cards = await load(`cards/${Math.floor(number / index.cards)}`);
  const [name, table, id, details] = cards[number % index.cards];
  const about = [box.dataset.kinds > 1 ? `${table} ${id}` : id, details].filter(Boolean).join(" · ");
  const link = made("a", { href: addressOf(table, id) }, name);
  const mark = remark && made("mark", { className: "plain" }, remark);
  return made("li", {}, made("div", {}, link, mark, made("small", {}, about)));
}

let latest = 0;
async function show(count = RESULTS_AT_ONCE) {
  const [turn, query] = [++latest, input.value.trim()];
  keepView({ q: query });
  let found = [], items = [], said = "The search could not be loaded. Check the connection and try again.";
  try {
    found = await search(query);
    items = await Promise.all(found.slice(0, count).map(itemOf));
    const total = found.length === 1 ? "1 result" : `${found.length.toLocaleString("en")} results`;
    said = query && (found.length ? `${total} for “${query}”` : `No name is like “${query}”.`);
  } catch {
    found = [];
  }
  if (turn !== latest) return;
  tally.value = said;
  list.replaceChildren(...items);
  more.hidden = found.length <= count;
}

function restore() {
  if (!keptView().has("q")) return;
  input.value = keptView().get("q");
  show();
}

let timer;
input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(show, PAUSE);
});
more.addEventListener("click", () => show(list.children.length + RESULTS_AT_ONCE));
addEventListener("hashchange", restore);
box.hidden = false;
restore();
