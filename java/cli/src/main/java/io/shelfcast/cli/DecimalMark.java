package io.shelfcast.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The two ways to write a number: 1,234.5 and 1.234,5. Either may have a currency, and an accountant's minus. */
enum DecimalMark implements Spelling {
    POINT('.', ','),
    COMMA(',', '.');

    private static final String CODES =
            "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|TRY|BRL|MXN|ZAR|SGD|HKD|KRW|AED";
    private static final Pattern CURRENCY = Pattern.compile(
            "(US|CA|AU|NZ|HK|MX|[ACRS])?\\$|[\\p{Sc}元円&&[^¢]]|^(" + CODES + ")(?= )|(" + CODES + "|kr\\.?|zł|Kč)$");
    private static final Pattern DIGIT = Pattern.compile("\\d");
    /** "12,-" is twelve, and its dash no minus. */
    private static final Pattern NO_CENTS = Pattern.compile("(?<=\\d[.,])(--?|[−–—])$");

    private static final Pattern NEGATIVE = Pattern.compile("\\(([^+]+)\\)|[-−–](?!\\+)(.+)|([^+]+)[-−–]");

    private final Pattern spelling;

    DecimalMark(char decimals, char thousands) {
        String inThreesOrLakhs =
                "[1-9]\\d{0,2}(?<mark>[" + thousands + " '’])((\\d{3}\\k<mark>){0,9}|(\\d\\d,){1,9})\\d{3}";
        spelling = Pattern.compile("\\+? ?(?=\\D?\\d)(?<whole>" + inThreesOrLakhs + "|\\d*)([" + decimals
                + "](?<decimals>\\d*))?(?<exponent>([eE][+-]?\\d{1,3})?) ?");
    }

    /** Null if the cell names none. */
    static String currencyIn(String cell) {
        Matcher currency = CURRENCY.matcher(cell);
        return currency.find() ? currency.group() : null;
    }

    @Override
    public String plain(String cell) {
        String[] sides = CURRENCY.split(cell, 2);
        if (sides.length == 2
                && DIGIT.matcher(sides[0]).find()
                && DIGIT.matcher(sides[1]).find()) {
            return null; // "12€50" is not 1250
        }
        String amount = NO_CENTS.matcher(String.join("", sides).strip()).replaceFirst("00");
        Matcher negative = NEGATIVE.matcher(amount);
        String sign = negative.matches() ? "-" : "";
        Matcher parts = spelling.matcher(sign.isEmpty() ? amount : negative.replaceFirst("$1$2$3"));
        if (!parts.matches()) {
            return null;
        }
        String mark = parts.group("mark");
        String whole =
                mark == null ? parts.group("whole") : parts.group("whole").replace(mark, "");
        String decimals = parts.group("decimals") == null ? "" : "." + parts.group("decimals");
        return sign + whole + decimals + parts.group("exponent");
    }

    @Override
    public Spelling rival() {
        return this == POINT ? COMMA : POINT;
    }

    @Override
    public String option() {
        return this == POINT ? "--decimal-point" : "--decimal-comma";
    }
}
