// The page: one entry of the menu is in sight at a time, and its parts are drawn for the filter.
const STALE_DAYS = 2;
const tabs = [...document.querySelectorAll(".tab")];
const menu = document.getElementById("menu");
const form = document.getElementById("filter");
const main = document.querySelector("main");
const drawnFor = new Map();
let current;

const DRAW = {
  list: drawList,
  picks: drawPicks,
  chart: drawChart,
  total(holder, part, rows) {
    const value = total(rows, part);
    holder.textContent = value == null ? "–" : part.noun ? counted(value, part.noun) : show(value, part.kind);
  },
};

const partOf = memoized((holder) => JSON.parse(holder.dataset.part));
const partsIn = (root) => [...root.querySelectorAll("[data-part]")].map((holder) => [holder, partOf(holder)]);

/** Draws what is out of date in the tab in sight. Only charts depend on the page's width. */
async function refresh() {
  main.ariaBusy = true;
  const tab = current;
  const parts = partsIn(tab);
  const frames = new Map(await Promise.all(parts.map(async ([, part]) => [part.frame, await frame(part.frame)])));
  if (tab !== current) return;
  const rowsOf = memoized((name) => filtered(frames.get(name)));
  for (const [holder, part] of parts) {
    const state = JSON.stringify([filter, part.draw === "chart" && main.clientWidth]);
    if (drawnFor.get(holder) !== state) DRAW[part.draw](holder, part, rowsOf(part.frame));
    drawnFor.set(holder, state);
  }
  main.ariaBusy = false;
}

async function follow(event) {
  const target = document.getElementById(location.hash.slice(1));
  current = target?.closest(".tab") ?? tabs[0];
  for (const tab of tabs) tab.hidden = tab !== current;
  for (const link of menu.children) link.ariaCurrent = link.hash === `#${current.id}` ? "page" : null;
  await refresh();
  if (target?.matches(".list")) target.scrollIntoView();
  else scrollTo(0, 0);
  if (event) (target ?? current).focus({ preventScroll: true });
}

function applyFilter() {
  Object.assign(filter, Object.fromEntries(new FormData(form)));
  const chosen = Object.entries(filter).filter(([, value]) => value);
  const words = chosen.map(([name, value]) => `${name} “${value}”`).join(", ");
  const line = document.getElementById("filtered");
  line.replaceChildren(element("strong", {}, "Filtered."), ` Only ${words}.`);
  line.hidden = form.querySelector("button").hidden = !chosen.length;
  document.body.classList.toggle("filtered", chosen.length > 0);
  refresh();
}

function warnIfOld() {
  const days = Math.floor((Date.now() - new Date(`${settings.day}T00:00`)) / DAY);
  const line = document.getElementById("age");
  line.hidden = days < STALE_DAYS;
  line.replaceChildren(
    element("strong", {}, `This report is ${days} days old.`),
    " Look for a newer one before you order.",
  );
}

form.onchange = applyFilter;
form.onreset = () => {
  form.querySelector("select").focus();
  setTimeout(applyFilter); // the fields are cleared after this event
};
menu.addEventListener("click", () => menu.togglePopover(false));
addEventListener("hashchange", follow);
addEventListener("resize", () => printing || refresh());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (query) => setPrinting(query.matches));
warnIfOld();
await follow();
setTimeout(() => products.forEach(searchText), 50); // so that the first search is as quick as the rest
