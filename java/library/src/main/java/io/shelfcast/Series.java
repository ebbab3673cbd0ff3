package io.shelfcast;

import module java.base;
import tools.jackson.core.JacksonException;

/** The rules for a cell that holds a figure for each week: a list, an array, or a JSON array as text. */
final class Series {
    private static final int MAX_WEEKS = 10_000;

    private Series() {}

    /** NaN for each week that is unknown, and no weeks where the cell is missing. */
    static double[] weeks(Object cell) {
        try {
            Collection<?> items = items(cell);
            if (items.size() > MAX_WEEKS) {
                throw new BadValue("is longer than the limit of 10,000 weeks. Shorten it.");
            }
            return items.stream().mapToDouble(Series::figure).toArray();
        } catch (JacksonException _) {
            throw notASeries();
        }
    }

    /** The last weeks, with NaN in front, or of a plan the first weeks, with NaN behind. */
    static double[] padded(Object cell, int width, boolean ahead) {
        double[] weeks = weeks(cell);
        double[] padded = new double[width];
        Arrays.fill(padded, Double.NaN);
        int kept = Math.min(weeks.length, width);
        System.arraycopy(weeks, ahead ? 0 : weeks.length - kept, padded, ahead ? 0 : width - kept, kept);
        return padded;
    }

    private static Collection<?> items(Object cell) {
        if (cell instanceof Collection<?> items) {
            return items;
        }
        if (cell != null && cell.getClass().isArray() && !(cell instanceof byte[])) {
            return Values.elements(cell);
        }
        String text = cell instanceof String given ? given : Values.text(cell);
        if (text.contains(", ") && !text.contains("[")) {
            return List.of(text.split(", ", -1)); // as `shelfcast import` stores a list
        }
        text = Values.strip(text);
        return switch (text.isEmpty() && !(cell instanceof Map) ? null : Json.parse(text)) {
            case null -> List.of();
            case List<?> items -> items;
            default -> throw notASeries();
        };
    }

    private static double figure(Object item) {
        try {
            return switch (item) {
                case null -> Double.NaN;
                case Boolean truth -> truth ? 1 : 0;
                case Number _, String _ -> Values.number(item);
                default -> throw notASeries();
            };
        } catch (BadValue _) {
            throw notASeries();
        }
    }

    private static BadValue notASeries() {
        return new BadValue("is not a list of numbers. Write it like [3, 0, 5], or leave it empty.");
    }
}
