// The report's few kinds of chart, drawn with Observable Plot.
const [ACCENT, FORECAST, MUTED, INK, ALARM, PLANNER] = [
  "#14665c",
  "#b9770e",
  "#a9b0ac",
  "#4b5551",
  "#b3301f",
  "#5b3fa8",
];
const [MOST_BARS, MOST_DOTS] = [6, 500];
const compact = numberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });
const tick = ({ kind }) => (kind === "percent" ? NUMBERS.percent : compact);
const upright = (y) => ({ label: y.title || null, grid: true, ticks: 4, tickFormat: tick(y), tickSize: 0, nice: true });

function sums(rows, { x, y, order }) {
  const points = withRatios(addUpBy(rows, x.key), [y]).map((row) => ({ x: row[x.key], y: row[y.key] }));
  if (x.kind !== "text") return d3.sort(points, (point) => point.x);
  if (order.length) return order.map((name) => points.find((point) => point.x === name) ?? { x: name, y: 0 });
  return d3.sort(points, (point) => -point.y).slice(0, MOST_BARS);
}

const FORMS = {
  bars(rows, part, width) {
    const bars = sums(rows, part);
    const fill = (bar) => (!part.stressed || bar.x === part.stressed ? ACCENT : MUTED);
    const step = bars.length < 5 ? 52 : 38;
    const label = { y: "x", textAnchor: "start" };
    const marks = [
      Plot.barX(bars, { x: "y", y: "x", fill, insetTop: step - 20, insetBottom: 6, rx: 3 }),
      Plot.text(bars, {
        ...label,
        x: 0,
        text: "x",
        dy: step / 2 - 29,
        lineWidth: width / 13,
        textOverflow: "ellipsis",
      }),
      Plot.text(bars, {
        ...label,
        x: "y",
        text: (bar) => show(bar.y, part.y.kind),
        dx: 6,
        dy: step / 2 - 13,
        fontWeight: 700,
      }),
    ];
    const y = { axis: null, domain: bars.map((bar) => bar.x), padding: 0 };
    return {
      height: step * bars.length,
      margin: 0,
      marginRight: 76,
      x: { axis: null, domain: [0, d3.max(bars, (bar) => bar.y) || 1] },
      y,
      marks,
    };
  },

  columns(rows, part, width) {
    const bars = sums(rows, part);
    const names = bars.map((bar) => bar.x);
    const ticks = names.filter((_, place) => place % Math.ceil((48 * names.length) / (width - 44)) === 0);
    const title = (bar) => `${bar.x}: ${show(bar.y, part.y.kind)}`;
    const x = { type: "band", label: part.x.title, domain: names, ticks, tickSize: 0 };
    return { x, y: upright(part.y), marks: [Plot.barY(bars, { x: "x", y: "y", fill: ACCENT, ry2: 2, title })] };
  },

  line(rows, part) {
    const points = sums(rows, part).filter((point) => point.y != null);
    const title = (point) => `${show(point.x, part.x.kind)}: ${show(point.y, part.y.kind)}`;
    const dated = { type: "utc", tickFormat: dateFormat({ month: "short", year: "numeric" }), label: null };
    const x = {
      ticks: 4,
      tickSize: 0,
      inset: 10,
      ...(part.x.kind === "date" ? dated : { label: part.x.title, tickFormat: compact }),
    };
    const marks = [
      Plot.line(points, { x: "x", y: "y", stroke: ACCENT, strokeWidth: 2 }),
      Plot.dot(points, { x: "x", y: "y", fill: ACCENT, r: 2.5, title }),
    ];
    return { x, y: { ...upright(part.y), zero: true }, marks };
  },

  /** A dot a product, around the diagonal where the two agree. Each step of the axes multiplies. */
  dots(rows, { x, y }) {
    const least = x.kind === "money" ? 0.01 : 1;
    const known = rows.filter((row) => row[x.key] != null && row[y.key] != null);
    const dots = known
      .filter((_, place) => place % Math.ceil(known.length / MOST_DOTS) === 0)
      .map((row) => ({ x: Math.max(row[x.key], least), y: Math.max(row[y.key], least), title: row.product?.name }));
    const [low = 1, high = 1] = d3.extent(dots.flatMap((dot) => [dot.x, dot.y]));
    const domain = [low / 1.15, high * 1.15];
    const steps = high / low > 3000 ? [1] : high / low > 40 ? [1, 3] : [1, 2, 5];
    const ticks = d3.cross(d3.range(-2, 13), steps, (power, step) => step * 10 ** power);
    const scale = {
      type: "log",
      domain,
      ticks: ticks.filter((at) => at >= domain[0] && at <= domain[1]),
      tickFormat: compact,
      tickSize: 0,
    };
    const marks = [
      Plot.dot(dots, { x: "x", y: "y", title: "title", fill: ACCENT, fillOpacity: 0.4, r: 2.6 }),
      Plot.line(
        domain.map((end) => [end, end]),
        { stroke: INK, strokeWidth: 1, strokeDasharray: "4 3" },
      ),
      dots.length < known.length && Plot.text([`A sample of ${dots.length}`], { frameAnchor: "bottom-right", dy: -4 }),
    ];
    return {
      x: { ...scale, label: x.title },
      y: { ...scale, label: y.title, grid: true },
      marks: marks.filter(Boolean),
    };
  },

  weeks(rows, part, width) {
    const all = addUpWeeks(rows, part.weeks);
    const weeks = all.slice(all.findIndex((week) => Object.keys(LINES).some((key) => week[key] != null)));
    const has = (key) => weeks.some((week) => week[key] > 0);
    const line = (key, look) => Plot.line(weeks, { x: "week", y: (week) => week[key] ?? NaN, strokeWidth: 2, ...look });
    const title = (week) => {
      const range = week.high == null ? "" : ` (${whole(week.low)} to ${whole(week.high)})`;
      const lines = Object.entries(LINES).filter(([key]) => week[key] != null && key !== "out_of_stock");
      const said = lines.map(([key, [name]]) => `${name}: ${compact(week[key])}${key === "expected" ? range : ""}`);
      return [`Week of ${FORMATS.date(week.week)}`, ...said].join("\n");
    };
    const marks = [
      Plot.ruleY([0], { stroke: MUTED }),
      Plot.areaY(weeks, { x: "week", y1: (week) => week.low ?? NaN, y2: "high", fill: FORECAST, fillOpacity: 0.16 }),
      line("last_year", { stroke: MUTED, strokeWidth: 1.5 }),
      line("units", { stroke: ACCENT, marker: weeks.length < 45 && width > 500 ? "dot" : null }),
      line("expected", { stroke: FORECAST }),
      Plot.dot(weeks, { x: "week", y: (week) => week.override ?? NaN, fill: PLANNER, symbol: "diamond", r: 3.5 }),
      Plot.dot(
        weeks.filter((week) => week.out_of_stock),
        { x: "week", y: (week) => week.units ?? 0, stroke: ALARM, fill: "white" },
      ),
      Plot.tip(weeks, Plot.pointerX({ x: "week", y: (week) => week.units ?? week.expected ?? 0, title })),
    ];
    const months = d3.utcMonth.every(Math.ceil((weeks.length / 4.3) * (80 / width)) || 1);
    const x = {
      type: "utc",
      label: null,
      tickSize: 3,
      ticks: months,
      tickFormat: dateFormat({ month: "short", year: "numeric" }),
    };
    const legend = Object.entries(LINES)
      .filter(([key]) => has(key))
      .map(([, entry]) => entry);
    return { height: 250, marginBottom: 26, marginRight: 26, x, y: upright(part.y), marks, legend };
  },
};

const LINES = {
  units: ["Sold", ACCENT],
  expected: ["Forecast", FORECAST],
  override: ["Planner's figure", PLANNER],
  last_year: ["A year before", MUTED],
  out_of_stock: ["Ran out of stock", ALARM],
};

function drawChart(holder, part, rows) {
  if (!rows.length) return holder.replaceChildren(element("p", {}, "Nothing here fits the filter."));
  const width = holder.clientWidth || 340;
  const { legend = [], ...options } = FORMS[part.form](rows, part, width);
  const margins = "margin" in options ? {} : { marginLeft: 44, marginTop: 26, marginBottom: 38, marginRight: 16 };
  const style = { color: INK, fontFamily: "inherit", fontSize: "12px" };
  for (const axis of [options.x, options.y]) axis.labelArrow = false;
  const keys = legend.map(([name, colour]) => element("span", { style: `--key: ${colour}` }, name));
  holder.replaceChildren(Plot.plot({ width, height: 220, style, ...margins, ...options }));
  if (keys.length) holder.append(element("p", { className: "legend" }, ...keys));
}
