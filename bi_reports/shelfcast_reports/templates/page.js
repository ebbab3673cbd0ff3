// Sorting, filtering and paging. Without this script every row simply shows.
const FIRST_ROWS = matchMedia("(max-width: 720px)").matches ? 4 : 8;
const MORE_ROWS = 50;
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function sortKey(cell) {
  const number = cell.dataset.sort;
  if (number === undefined) return cell.textContent.trim() || null;
  return number === "" ? null : Number(number);
}

function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null); // blanks go last either way
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function enliven(card) {
  const body = card.querySelector("tbody");
  const rows = [...body.rows];
  const headers = [...card.querySelectorAll("th")];
  const filter = card.querySelector("input");
  const more = card.querySelector(".more");
  const first = rows.length <= 1.5 * FIRST_ROWS ? rows.length : FIRST_ROWS;
  let limit = first;

  function refresh() {
    const words = folded(filter.value).split(/\s+/).filter(Boolean);
    const matching = rows.filter((row) => words.every((word) => folded(row.textContent).includes(word)));
    const shown = new Set(matching.slice(0, limit));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = shown.size === matching.length;
    const count = matching.length ? `Showing ${shown.size} of ${matching.length}.` : "Nothing matches.";
    card.querySelector("[role=status]").textContent = shown.size < rows.length ? count : "";
  }

  function sortBy(header) {
    const now = header.getAttribute("aria-sort");
    const descending = now ? now === "ascending" : header.classList.contains("number");
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const key = (row) => sortKey(row.cells[header.cellIndex]);
    rows.sort((a, b) => compare(key(a), key(b), descending ? -1 : 1));
    body.append(...rows);
    refresh();
  }

  for (const header of headers) header.addEventListener("click", () => sortBy(header));
  filter.hidden = rows.length < 4;
  filter.addEventListener("input", refresh);
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    refresh();
  });
  refresh();
}

document.querySelectorAll(".table:has(tbody)").forEach(enliven);

// The menu marks the section being read.
const reading = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      for (const link of document.querySelectorAll("nav a")) {
        link.setAttribute("aria-current", link.textContent === target.dataset.title);
      }
    }
  },
  { rootMargin: "-20% 0px -79% 0px" },
);
document.querySelectorAll("section").forEach((section) => reading.observe(section));
