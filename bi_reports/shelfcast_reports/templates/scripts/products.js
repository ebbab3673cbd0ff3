// Finding any product, and the one view of it.
const MOST_FOUND = 8;
const view = document.querySelector("dialog");
const search = document.querySelector("search input");
const found = document.getElementById("found");

const wordsIn = (text) => folded(text).split(/\s+/).filter(Boolean);
const hasAll = (text, words) => words.every((word) => text.includes(word));
const searchText = (product) => (product.words ??= folded(`${product.id} ${product.name}`));

function showFound() {
  const words = wordsIn(search.value);
  const matches = words.length ? products.filter((product) => hasAll(searchText(product), words)) : [];
  const sought = search.value.trim().toLowerCase();
  const exact = matches.filter(
    (product) => product.id.toLowerCase() === sought || product.name.toLowerCase() === sought,
  );
  const first = [...new Set([...exact, ...matches.slice(0, MOST_FOUND)])].slice(0, MOST_FOUND);
  const options = first.map((product, place) => {
    const about = element("small", {}, [product.id, product.category].filter(Boolean).join(" · "));
    const words = element("div", {}, element("b", {}, product.name), about);
    const option = { id: `found-${place}`, className: "product", role: "option", onclick: () => openProduct(product) };
    return element("div", option, photoOf(product), words);
  });
  const rest = matches.length - first.length;
  const note = !matches.length ? "No product has that name or code." : rest > 0 && `${whole(rest)} more. Keep typing.`;
  found.replaceChildren(...options, ...(note ? [element("p", {}, note)] : []));
  setFoundOpen(words.length > 0);
  highlight(0);
}

function setFoundOpen(open) {
  found.hidden = !open;
  search.ariaExpanded = open;
}

function highlight(place) {
  const options = [...found.querySelectorAll("[role=option]")];
  const chosen = options.at(place % options.length);
  for (const option of options) option.ariaSelected = option === chosen;
  search.setAttribute("aria-activedescendant", chosen?.id ?? "");
}

async function openProduct(product) {
  const frames = await shard(Math.floor(placeOf.get(product.id) / settings.shard));
  const place = filter.location && `Location: ${filter.location}`;
  const about = [`Code ${product.id}`, product.category, product.supplier && `From ${product.supplier}`, place];
  view.querySelector("h2").textContent = product.name;
  view.querySelector(".about p").textContent = about.filter(Boolean).join(" · ");
  view.querySelector(".about img").replaceWith(photoOf(product) || element("img", { hidden: true }));
  setFoundOpen(false);
  if (!view.open) view.showModal();
  view.querySelector("form button").focus();
  view.scrollTop = 0;
  const rowsOf = memoized((name) => linked(frames[name]).filter((row) => row.id === product.id && isHere(row)));
  for (const panel of view.querySelectorAll(".panel")) {
    const parts = partsIn(panel);
    const [, main] = parts.find(([, part]) => part.draw !== "total") ?? parts[0];
    const rows = rowsOf(main.frame);
    panel.hidden = !rows.length || (main.draw === "total" && total(rows, main) == null);
    if (!panel.hidden) for (const [holder, part] of parts) DRAW[part.draw](holder, part, rowsOf(part.frame));
  }
}

search.oninput = search.onclick = showFound;
search.onblur = () => setFoundOpen(false);
found.onmousedown = (event) => event.preventDefault(); // or the list would close before the click lands
search.onkeydown = (event) => {
  const chosen = found.querySelector("[aria-selected=true]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  if (found.hidden) showFound();
  else if (step) highlight([...found.children].indexOf(chosen) + step);
  else chosen?.click();
};
