package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Manifest;
import io.shelfcast.Manifest.Kind;
import io.shelfcast.Rows;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A file's rows as the model takes them: with plain numbers, and without placeholders for missing ones. */
final class CsvRows implements Rows.Reader<IOException>, Closeable {
    private static final Set<String> PLACEHOLDERS =
            Set.of("null", "na", "n/a", "#n/a", "nan", "nat", "none", "\\n", "-", "0000-00-00", "0000-00-00 00:00:00");

    private final CsvFile file;
    private final Kind[] kinds;
    private final DecimalMark[] marks;
    private final int namedColumns;
    private final CsvRecords records;
    private final Map<String, LongSummaryStatistics> placeholderRows = new TreeMap<>();

    /** With a null mark, the file's own numbers decide. */
    CsvRows(CsvFile file, Manifest manifest, DecimalMark mark) throws IOException {
        this.file = file;
        List<String> header = file.header();
        Map<String, String> found = manifest.columnsIn(header);
        kinds = new Kind[header.size()];
        for (Manifest.Input input : manifest.inputs()) {
            if (found.containsKey(input.column())) {
                kinds[header.indexOf(found.get(input.column()))] =
                        input.numeric() && input.key().isEmpty() ? Kind.NUMBER : input.kind();
            }
        }
        marks = new DecimalMark[header.size()];
        Arrays.fill(marks, mark);
        int named = header.size();
        while (header.get(named - 1).isEmpty()) {
            named--;
        }
        namedColumns = named;
        records = file.body();
    }

    @Override
    public Rows.Row next() throws IOException {
        List<String> written = records.next();
        if (written == null) {
            return null;
        }
        int width = kinds.length;
        if (written.size() < namedColumns
                || written.size() > width && !CsvRecords.areBlank(written.subList(width, written.size()))) {
            throw new InputException("row " + records.row() + " has " + written.size() + " cells where the header has "
                    + namedColumns + ". Mend or remove it; a cell that holds '"
                    + file.dialect().separator() + "' needs quotes.");
        }
        Object[] cells = new Object[width];
        for (int column = 0; column < namedColumns; column++) {
            cells[column] = value(column, written.get(column));
        }
        return new Rows.Row(records.row(), cells);
    }

    /** What was read as missing, once all rows are read. */
    List<String> warnings() {
        return placeholderRows.entrySet().stream()
                .map(rows -> "column \"" + rows.getKey() + "\", row "
                        + rows.getValue().getMin() + ": a placeholder is read as missing ("
                        + rows.getValue().getCount() + " such in the column).")
                .toList();
    }

    @Override
    public void close() throws IOException {
        records.close();
    }

    private String value(int column, String written) throws IOException {
        if (kinds[column] != Kind.NUMBER && kinds[column] != Kind.DATE) {
            return file.dialect().spaced() ? written.stripLeading() : written;
        }
        String cell = written.strip();
        if (PLACEHOLDERS.contains(cell.toLowerCase(Locale.ROOT))) {
            placeholderRows
                    .computeIfAbsent(file.header().get(column), name -> new LongSummaryStatistics())
                    .accept(records.row());
            return null;
        }
        return kinds[column] == Kind.NUMBER ? number(column, cell) : cell;
    }

    /** What is no number in either spelling stays as it is, for the model to refuse. */
    private String number(int column, String cell) throws IOException {
        if (isDigits(cell, marks[column] == DecimalMark.POINT)) {
            return cell;
        }
        String withPoint = DecimalMark.POINT.plain(cell);
        String withComma = DecimalMark.COMMA.plain(cell);
        if (withPoint == null && withComma == null || withPoint != null && withPoint.equals(withComma)) {
            return withPoint == null ? cell : withPoint;
        }
        if (marks[column] == null) {
            marks[column] = markOf(column, cell);
        }
        String plain = marks[column] == DecimalMark.POINT ? withPoint : withComma;
        if (plain == null) {
            throw wrong(column, cell, "is not a number. Correct it, or leave it empty.");
        }
        return plain;
    }

    /** The first cell of the column that fits one mark only decides, and without one the other columns do. */
    private DecimalMark markOf(int column, String cell) throws IOException {
        Set<DecimalMark> elsewhere = EnumSet.noneOf(DecimalMark.class);
        try (CsvRecords all = file.body()) {
            List<String> written;
            while ((written = all.next()) != null) {
                for (int other = 0; other < Math.min(written.size(), kinds.length); other++) {
                    DecimalMark shown = kinds[other] == Kind.NUMBER
                            ? DecimalMark.shownBy(written.get(other).strip())
                            : null;
                    if (shown != null && other == column) {
                        return shown;
                    } else if (shown != null) {
                        elsewhere.add(shown);
                    }
                }
            }
        }
        if (elsewhere.size() == 1) {
            return elsewhere.iterator().next();
        }
        if (file.dialect().separator() != ';' && !cell.contains(",")) {
            return DecimalMark.POINT;
        }
        throw wrong(
                column,
                cell,
                "may mean " + shortest(DecimalMark.POINT.plain(cell)) + " or " + shortest(DecimalMark.COMMA.plain(cell))
                        + ", and nothing in the file says which. Add --decimal-point or --decimal-comma.");
    }

    private static String shortest(String number) {
        return number.replaceFirst("(\\.\\d+?)0+$", "$1");
    }

    private static boolean isDigits(String cell, boolean orPoints) {
        for (int i = 0; i < cell.length(); i++) {
            char character = cell.charAt(i);
            if ((character < '0' || character > '9') && !(orPoints && character == '.')) {
                return false;
            }
        }
        return true;
    }

    private InputException wrong(int column, String cell, String problem) {
        String shown = cell.length() > 40 ? cell.substring(0, 40) + "..." : cell;
        return new InputException("column \"" + file.header().get(column) + "\", row " + records.row() + ": \"" + shown
                + "\" " + problem);
    }
}
