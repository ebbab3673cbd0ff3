// Lists. Finding and sorting work on every row, and only those in sight are drawn.
const FIRST_ROWS = matchMedia("(max-width: 760px)").matches ? 5 : 10;
const MORE_ROWS = 50;
const PRINTED_ROWS = 3_000;
const collator = new Intl.Collator(settings.locale, { numeric: true });
const lists = new Map();
let printing = false;

const flattened = (columns) => columns.flatMap((column) => [column, ...column.under]);

function photoOf(product) {
  const picture = photos[product.photo ?? -1];
  return picture && element("img", { alt: "", src: `data:image/jpeg;base64,${picture}` });
}

function productLink(product) {
  const link = element("button", { className: "name", onclick: () => openProduct(product) }, product.name);
  link.ariaHasPopup = "dialog";
  return link;
}

function smallPrint(row, columns) {
  // A product without a name goes by its code, which is not said twice.
  const said = columns.filter(({ key }) => !isMissing(cell(row, key)) && (key !== "id" || row.id !== row.product.name));
  const words = said.map(({ key, kind, caption }) => caption.replace("{}", () => show(cell(row, key), kind)));
  return words.length > 0 && element("small", {}, words.join(" ").replace(/^· /, ""));
}

function productCell(row, under) {
  const words = element("div", {}, productLink(row.product), smallPrint(row, under));
  return element("div", { className: "product" }, photoOf(row.product), words);
}

function lookalike([id, words]) {
  const product = productOf(id);
  return element("div", { className: "past" }, photoOf(product), productLink(product), element("span", {}, words));
}

function contents(row, { key, kind, under, tones }) {
  const value = cell(row, key);
  if (isMissing(value)) return [];
  if (kind === "product") return [productCell(row, under)];
  if (kind === "lookalikes") return value.map(lookalike);
  if (kind === "lines") return value.split("\n").map((line) => element("p", {}, line));
  if (kind === "tag") return [element("span", { className: `tag ${tones[value] ?? "plain"}` }, value)];
  return [show(value, kind), smallPrint(row, under)];
}

const classOf = ({ kind }) => (kind in FORMATS ? "number" : `${kind}-cell`);

class List {
  constructor(table, part) {
    Object.assign(this, { table, part, panel: table.closest(".list"), limit: FIRST_ROWS, rows: [] });
    this.finder = this.panel.querySelector("input");
    this.more = this.panel.querySelector("[name=more]");
    this.status = this.panel.querySelector("[role=status]");
    const headers = part.columns.map((column) => {
      const header = element("th", { scope: "col", className: classOf(column) });
      header.append(element("button", { onclick: () => this.sortBy(column, header) }, column.title));
      return header;
    });
    table.append(element("thead", {}, element("tr", {}, ...headers)), element("tbody"));
    this.more.onclick = () => this.showMore();
    if (!this.finder) return;
    this.finder.oninput = () => this.arrange();
    this.panel.querySelector("[name=copy]").onclick = () => copyList(this);
    this.panel.querySelector("[name=save]").onclick = () => saveList(this);
  }

  take(rows) {
    const { by, weeks, rank, most, columns } = this.part;
    if (weeks) rows = addUpWeeks(rows, weeks);
    if (by) rows = addUpBy(rows, by);
    if (rank) rows = d3.sort(rows, (row) => -Math.abs(row[rank] ?? 0));
    this.rows = withRatios(rows, flattened(columns)).slice(0, most ?? Infinity);
    this.limit = FIRST_ROWS;
    this.arrange();
  }

  /** A product is found by its own name and code, never by what its row says of others. */
  wordsOf(row) {
    if (row.product) return searchText(row.product);
    return folded(this.part.columns.map(({ key, kind }) => show(row[key], kind)).join(" "));
  }

  arrange() {
    const words = wordsIn(this.finder?.value ?? "");
    this.listed = words.length ? this.rows.filter((row) => hasAll(this.wordsOf(row), words)) : this.rows;
    if (this.order) {
      const { column, sign } = this.order;
      const compare = column.kind in FORMATS ? d3.ascending : collator.compare;
      const keyed = this.listed.map((row) => [sortKey(row, column), row]);
      keyed.sort(([a], [b]) => (isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : sign * compare(a, b)));
      this.listed = keyed.map(([, row]) => row);
    }
    this.draw();
  }

  sortBy(column, header) {
    const sign = this.order?.column === column ? -this.order.sign : column.kind in NUMBERS ? -1 : 1;
    for (const other of this.table.tHead.rows[0].cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    this.order = { column, sign };
    this.arrange();
  }

  showMore() {
    const body = this.table.tBodies[0];
    const seen = body.rows.length;
    this.limit = seen + MORE_ROWS;
    this.draw();
    Object.assign(body.rows[seen], { tabIndex: -1 }).focus();
  }

  draw() {
    const { listed, part } = this;
    const shown = listed.slice(0, printing ? PRINTED_ROWS : listed.length <= 1.5 * FIRST_ROWS ? Infinity : this.limit);
    const line = (row) =>
      part.columns.map((column) => {
        const made = element("td", { className: classOf(column) }, ...contents(row, column));
        made.dataset.label = column.title;
        return made;
      });
    this.table.tBodies[0].replaceChildren(...shown.map((row) => element("tr", {}, ...line(row))));
    this.table.hidden = !listed.length;
    if (!this.finder) this.hideEmptyColumns();
    this.more.hidden = shown.length === listed.length;
    this.status.textContent = this.finder || !this.more.hidden ? this.summary(shown.length) : "";
  }

  /** What is filled in for some products may be empty for the one in view. */
  hideEmptyColumns() {
    this.part.columns.forEach(({ key }, place) => {
      const empty = this.listed.every((row) => isMissing(cell(row, key)));
      for (const line of this.table.rows) line.cells[place].hidden = empty;
    });
  }

  summary(shown) {
    const { listed, rows, finder, part } = this;
    const sought = finder?.value.trim();
    if (!listed.length) return sought ? `Nothing here matches “${sought}”.` : "Nothing here fits the filter.";
    const count = shown < listed.length ? `Showing ${whole(shown)} of ${whole(listed.length)}` : counted(shown, "row");
    const chainWide = filter.location && finder && !part.by && !part.weeks && rows.every((row) => !row.location);
    return [
      `${count}${sought ? ` matching “${sought}”` : ""}.`,
      chainWide && "This list is for all locations together.",
      printing && shown < listed.length && "“Save CSV” gives the rest.",
    ]
      .filter(Boolean)
      .join(" ");
  }
}

const sortKey = (row, column) => (column.kind === "lookalikes" ? asText(row, column) : cell(row, column.key));

function drawList(table, part, rows) {
  if (!lists.has(table)) lists.set(table, new List(table, part));
  lists.get(table).take(rows);
}

function drawPicks(holder, part, rows) {
  holder.replaceChildren(...rows.slice(0, 3).map((row) => element("li", {}, productCell(row, part.pick))));
}

/** On paper a list is whole. */
function setPrinting(now) {
  printing = now;
  for (const list of lists.values()) if (!list.panel.closest("[hidden]")) list.draw();
}
