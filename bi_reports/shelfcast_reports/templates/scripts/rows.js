// The rows behind the page: unpacking them, the one filter, and adding them up as parts.py does.
const filter = { category: "", location: "", supplier: "" };

function memoized(compute) {
  const known = new Map();
  return (key) => (known.has(key) || known.set(key, compute(key)), known.get(key));
}

async function unpack(name) {
  const packed = await fetch(`data:;base64,${document.getElementById(`block-${name}`).textContent}`);
  return new Response(packed.body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function asRows(columns) {
  const keys = Object.keys(columns);
  return (columns[keys[0]] ?? []).map((_, place) => {
    const row = {};
    for (const key of keys) row[key] = columns[key][place];
    return row;
  });
}

const [products, photos] = await Promise.all([unpack("products").then(asRows), unpack("photos")]);
const placeOf = new Map(products.map((product, place) => [product.id, place]));
const productOf = (id) => products[placeOf.get(id)];

function linked(columns) {
  const rows = asRows(columns);
  if (columns.id) for (const row of rows) row.product = productOf(row.id);
  return rows;
}

const frame = memoized((name) => unpack(name).then(linked));
const shard = memoized((number) => unpack(`ps${number}`));

/** A row's own value, or else its product's. */
const cell = (row, key) => (key in row ? row[key] : row.product?.[key]);

/** A row without a location is the whole chain's, so it belongs to each. */
const isHere = (row) => !filter.location || !row.location || [row.location, row.source].includes(filter.location);

function filtered(rows) {
  const { category, supplier } = filter;
  const inCategory = memoized((path) => path?.startsWith(category) && /^($|\s*[/>])/.test(path.slice(category.length)));
  const fits = (value, test) => value === undefined || test(value);
  return rows.filter(
    (row) =>
      isHere(row) &&
      (!category || fits(cell(row, "category"), inCategory)) &&
      (!supplier || fits(cell(row, "supplier"), (name) => name === supplier)),
  );
}

/** Null where there are rows, and none has a value. */
const sum = (rows, key) =>
  rows.length && rows.every((row) => row[key] == null) ? null : d3.sum(rows, (row) => row[key]);
const ratio = (amount, per, kind) => (per > 0 && amount != null ? amount / per - (kind === "change") : null);

function total(rows, { key, per, kind }) {
  if (key === "id") return new Set(rows.map((row) => row.id)).size;
  return per ? ratio(sum(rows, key), sum(rows, per), kind) : sum(rows, key);
}

function addUpBy(rows, by) {
  const keys = Object.keys(rows[0] ?? {}).filter(
    (key) => rows.some((row) => typeof row[key] === "number") && key !== by,
  );
  return Array.from(
    d3.group(rows, (row) => cell(row, by)),
    ([value, group]) => {
      const sums = { [by]: value };
      if (by === "id") sums.product = group[0].product;
      for (const key of keys) sums[key] = sum(group, key);
      return sums;
    },
  ).filter((sums) => sums[by] != null);
}

function addUpWeeks(rows, { starts, shared }) {
  const weekOf = memoized((week) => ({ week }));
  const weeks = new Set();
  for (const [key, start] of Object.entries(starts)) {
    const sums = [];
    for (const row of rows)
      row[key]?.forEach((figure, n) => (sums[n] = figure == null ? sums[n] : (sums[n] ?? 0) + figure));
    sums.forEach((figure, n) => weeks.add(Object.assign(weekOf(Date.parse(start) + 7 * n * DAY), { [key]: figure })));
  }
  for (const week of weeks) {
    if (week.variance == null) continue;
    const spread = Math.sqrt(week.variance + (shared * week.expected) ** 2);
    Object.assign(week, { low: Math.max(week.expected - spread, 0), high: week.expected + spread });
  }
  return d3.sort(weeks, (week) => week.week);
}

function withRatios(rows, columns) {
  for (const { key, ratio: keys, kind } of columns.filter((column) => column.ratio)) {
    for (const row of rows) row[key] = ratio(row[keys[0]], row[keys[1]], kind);
  }
  return rows;
}
