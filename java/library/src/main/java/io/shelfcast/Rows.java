package io.shelfcast;

import module java.base;

/**
 * Rows that share one header, such as a page of a file.
 *
 * @param photoFolder where relative photo paths start
 */
public record Rows(List<String> columns, List<Row> rows, Path photoFolder) {
    private static final int PAGE_ROWS = 16_384;
    private static final int PAGE_BYTES = 16_000_000;
    private static final Pattern PLACEHOLDER =
            Pattern.compile("(?i)null|na[nt]?|#?n/a|none|\\\\n|-|0000-00-00( 00:00:00)?");

    /** The number by which messages call a row, and its values in the order of the columns. */
    public record Row(long number, Object[] cells) {}

    /** Gives one row at each call, and null from the end on. */
    @FunctionalInterface
    public interface Reader<E extends Exception> {
        Row next() throws E;
    }

    public Rows {
        columns = List.copyOf(columns);
        rows = List.copyOf(rows);
        for (Row row : rows) {
            if (row.cells.length != columns.size()) {
                throw new InputException("row " + row.number + " has " + row.cells.length
                        + " cells where the header has " + columns.size() + ". Give it one for each column.");
            }
        }
    }

    /** The next rows: enough to keep every core busy, few enough to hold in memory, and none at the end. */
    public static <E extends Exception> Rows nextPage(List<String> columns, Reader<E> reader, Path photoFolder)
            throws E {
        List<Row> page = new ArrayList<>();
        long bytes = 0;
        Row row;
        while (page.size() < PAGE_ROWS && bytes < PAGE_BYTES && (row = reader.next()) != null) {
            page.add(row);
            for (Object cell : row.cells) {
                bytes += 16
                        + switch (cell) {
                            case String text -> text.length();
                            case byte[] photo -> photo.length;
                            case Object[] weeks -> 16 * weeks.length;
                            case Collection<?> weeks -> 16 * weeks.size();
                            case null, default -> 0;
                        };
            }
        }
        return new Rows(columns, page, photoFolder);
    }

    /** Whether this text, such as "N/A", stands for a missing number or date. */
    public static boolean isPlaceholder(String text) {
        return PLACEHOLDER.matcher(text).matches();
    }

    public boolean isEmpty() {
        return rows.isEmpty();
    }
}
