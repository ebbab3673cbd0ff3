// Numbers, money and dates as the shop writes them, and elements that keep text as text.
const settings = JSON.parse(document.body.dataset.settings);
const DAY = 86_400_000;

function numberFormat(digits, more) {
  const fixed = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const usual = { numberingSystem: "latn", useGrouping: "always", roundingMode: "halfEven", signDisplay: "negative" };
  return new Intl.NumberFormat(settings.locale, { ...usual, ...fixed, ...more }).format;
}

const dateFormat = (parts) => new Intl.DateTimeFormat(settings.locale, { ...parts, timeZone: "UTC" }).format;
const currency = settings.currency && { style: "currency", currency: settings.currency };
const whole = numberFormat(0);
const signed = numberFormat(0, { signDisplay: "exceptZero" });
const NUMBERS = {
  count: whole,
  decimal: numberFormat(1),
  money: numberFormat(currency ? undefined : 2, currency),
  total: numberFormat(0, currency),
  percent: (share) => `${whole(100 * share)}%`,
  change: (share) => `${signed(100 * share)}%`,
};
const FORMATS = { ...NUMBERS, date: dateFormat({ dateStyle: "medium" }) };

const isMissing = (value) => value == null || value === "" || Number.isNaN(value);
const show = (value, kind) => (isMissing(value) ? "" : (FORMATS[kind] ?? String)(value));
const counted = (number, noun) => `${whole(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}
