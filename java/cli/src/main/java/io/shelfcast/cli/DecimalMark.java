package io.shelfcast.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The two ways to write a number: 1,234.5 and 1.234,5. */
enum DecimalMark {
    POINT('.', ','),
    COMMA(',', '.');

    private final Pattern spelling;

    DecimalMark(char decimals, char thousands) {
        String grouped = "[1-9]\\d{0,2}(?:[" + thousands + " '\\u00a0\\u202f]\\d{3}){1,9}";
        spelling = Pattern.compile("([+-]?)(" + grouped + "|\\d*)(?:[" + decimals + "](\\d*))?([eE][+-]?\\d{1,3})?");
    }

    /** The only mark that fits this cell, or null if both or neither do. */
    static DecimalMark shownBy(String cell) {
        boolean point = POINT.plain(cell) != null;
        return point == (COMMA.plain(cell) != null) ? null : point ? POINT : COMMA;
    }

    /** The number with a point and no grouping, or null if the cell is not one in this spelling. */
    String plain(String cell) {
        Matcher parts = spelling.matcher(cell);
        if (!parts.matches()) {
            return null;
        }
        String whole =
                parts.group(2).length() < 5 ? parts.group(2) : parts.group(2).replaceAll("\\D", "");
        String decimals = parts.group(3) == null ? "" : "." + parts.group(3);
        return parts.group(1) + whole + decimals + (parts.group(4) == null ? "" : parts.group(4));
    }
}
