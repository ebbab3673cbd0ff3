// Taking a list away: every row that fits the filter, in the order shown.
const DIGITS = { percent: 4, change: 4 };

function asText(row, { key, kind }) {
  const value = cell(row, key);
  if (isMissing(value)) return "";
  if (kind === "lookalikes") return value.map(([id, words]) => `${productOf(id).name} (${words})`).join("; ");
  if (kind === "date") return new Date(value).toISOString().slice(0, 10);
  return String(value).replace(/\s*[\r\n\t]\s*/g, " · ");
}

/** The titles and then the rows. `text` and `number` write a cell of each kind. */
function grid({ part, listed }, text, number) {
  const columns = flattened(part.columns);
  const write = (row, column) => {
    const value = cell(row, column.key);
    if (!(column.kind in NUMBERS) || isMissing(value)) return text(asText(row, column), column);
    return number(Number(value.toFixed(DIGITS[column.kind] ?? 2)));
  };
  const titles = columns.map((column) => text(column.title, column));
  return [titles, ...listed.map((row) => columns.map((column) => write(row, column)))];
}

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
const defused = (text) => (/^\s*[=+\-@]/.test(text) ? `'${text}` : text);

function saveList(list) {
  const file = new Blob(["\ufeff", d3.csvFormatRows(grid(list, defused, String)), "\n"], { type: "text/csv" });
  const name = [list.part.title, ...Object.values(filter).filter(Boolean), settings.day].join(" ");
  element("a", { href: URL.createObjectURL(file), download: `${name}.csv` }).click();
  list.status.textContent = `Saved ${counted(list.listed.length, "row")}.`;
}

async function copyList(list) {
  const number = new Intl.NumberFormat(undefined, { useGrouping: false, maximumFractionDigits: 4 }).format;
  // Spreadsheets prefer the HTML, in which a code such as 007 can be marked as text.
  const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const textCell = (text, { kind }) =>
    `<td${kind in FORMATS ? "" : ` style="mso-number-format:'\\@'"`}>${escaped(defused(text))}</td>`;
  const lines = grid(list, textCell, (value) => `<td>${number(value)}</td>`).map(
    (cells) => `<tr>${cells.join("")}</tr>`,
  );
  const flavours = {
    "text/plain": new Blob([d3.tsvFormatRows(grid(list, defused, number))], { type: "text/plain" }),
    "text/html": new Blob([`<table>${lines.join("")}</table>`], { type: "text/html" }),
  };
  try {
    await navigator.clipboard.write([new ClipboardItem(flavours)]);
    list.status.textContent = `Copied ${counted(list.listed.length, "row")}.`;
  } catch {
    list.status.textContent = "This browser does not allow copying. Use “Save CSV”.";
  }
}
