package io.shelfcast;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Rows that share one header, such as a page of a file.
 *
 * @param cells each row's values, in the order of the columns
 * @param firstRow the number by which messages call the first row
 * @param photoFolder where relative photo paths start
 */
public record Rows(List<String> columns, List<Object[]> cells, long firstRow, Path photoFolder) {
    private static final int PAGE_ROWS = 16_384;
    private static final int PAGE_BYTES = 16_000_000;

    /** Gives one row's values at each call, and null from the end on. */
    @FunctionalInterface
    public interface Reader<E extends Exception> {
        Object[] next() throws E;
    }

    public Rows {
        columns = List.copyOf(columns);
        cells = List.copyOf(cells);
        for (int row = 0; row < cells.size(); row++) {
            if (cells.get(row).length != columns.size()) {
                throw new InputException("row " + (firstRow + row) + " has " + cells.get(row).length
                        + " cells, and the header has " + columns.size() + ". Give every row one cell a column.");
            }
        }
    }

    /** A header with no rows yet, from which to take {@link #nextPage}. */
    public static Rows before(long firstRow, List<String> columns, Path photoFolder) {
        return new Rows(columns, List.of(), firstRow, photoFolder);
    }

    /** The rows after these: enough to keep every core busy, few enough to hold in memory, and none at the end. */
    public <E extends Exception> Rows nextPage(Reader<E> reader) throws E {
        List<Object[]> page = new ArrayList<>();
        long bytes = 0;
        Object[] row;
        while (page.size() < PAGE_ROWS && bytes < PAGE_BYTES && (row = reader.next()) != null) {
            page.add(row);
            for (Object cell : row) {
                bytes += 16 + (cell instanceof String text ? text.length() : cell instanceof byte[] photo ? photo.length : 0);
            }
        }
        return new Rows(columns, page, firstRow + cells.size(), photoFolder);
    }

    public boolean isEmpty() {
        return cells.isEmpty();
    }
}
