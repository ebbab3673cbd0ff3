package io.shelfcast.cli;

import module java.base;

/** The two ways to write a number: 1,234.5 and 1.234,5. Either may have a currency, and an accountant's minus. */
enum DecimalMark implements Spelling {
    POINT('.', ','),
    COMMA(',', '.');

    private static final String CODES =
            "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|TRY|BRL|MXN|ZAR|SGD|HKD|KRW|AED";
    static final Pattern CURRENCY = Pattern.compile(
            "(US|CA|AU|NZ|HK|MX|[ACRS])?\\$|[\\p{Sc}元円&&[^¢]]|^(" + CODES + ")(?= )|(" + CODES + "|kr\\.?|zł|Kč)$");

    /** For a cell with ¤ in place of its currency. "12,-" is twelve, and that dash no minus. */
    private final Pattern spelling;

    DecimalMark(char point, char thousands) {
        spelling = Pattern.compile("""
                (?x) [¤\\ ]* (?: (?<minus>[-−–]) | (?<bracket>\\() | \\+ )? [¤\\ ]* (?=\\D?\\d)
                (?<whole> [1-9]\\d{0,2} (?<mark>[%s\\ '’]) ((\\d{3}\\k<mark>){0,9} | (\\d\\d,){1,9}) \\d{3} | \\d*+ )
                (?: [%s] (?: --? | [−–—] | (?<decimals>\\d*+) ) )? (?<exponent>[eE][+-]?\\d{1,3})?
                [¤\\ ]* (?<end> [-−–)]? ) [¤\\ ]*""".formatted(thousands, point));
    }

    @Override
    public String plain(String cell) {
        Matcher parts = spelling.matcher(CURRENCY.matcher(cell).replaceFirst("¤"));
        if (!parts.matches()
                || (parts.group("bracket") != null) != parts.group("end").equals(")")) {
            return null;
        }
        String sign = parts.group("minus") == null && parts.group("end").isEmpty() ? "" : "-";
        String decimals = parts.group("decimals") == null ? "" : "." + parts.group("decimals");
        return sign
                + parts.group("whole").replaceAll("\\D", "")
                + decimals
                + Objects.toString(parts.group("exponent"), "");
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
