package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Manifest;
import io.shelfcast.Manifest.Input;
import io.shelfcast.Manifest.Kind;
import io.shelfcast.Rows;
import io.shelfcast.cli.CsvRecords.Line;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A file's rows as the model takes them: with plain numbers and dates, and without a last row of totals. */
final class CsvRows implements Rows.Reader<IOException>, Closeable {
    private static final Pattern TOTALS = Pattern.compile("(?i)((grand )?totals?|sum(me)?|gesamt):?");
    private static final Pattern FIGURE = Pattern.compile("(?U)\\W{0,3}\\d[\\d\\s.,:/-]*+\\W{0,3}");

    private final CsvFile file;
    /** Null for a column that is read as it is written. */
    private final SpelledColumn[] spelled;

    private final int namedColumns;
    private final CsvRecords records;
    private final List<String> warnings = new ArrayList<>();

    /** Where the mark or the order is null, the file's own cells decide. */
    CsvRows(CsvFile file, Manifest manifest, DecimalMark mark, DateOrder order) throws IOException {
        this.file = file;
        List<String> header = file.header();
        spelled = new SpelledColumn[header.size()];
        Predicate<Input> isNumber = input ->
                input.kind() == Kind.NUMBER || input.numeric() && input.key().isEmpty();
        spell(positions(manifest, isNumber), DecimalMark.POINT, mark);
        spell(positions(manifest, input -> input.kind() == Kind.DATE), DateOrder.DAY_FIRST, order);
        int named = header.size();
        while (header.get(named - 1).isEmpty()) {
            named--;
        }
        namedColumns = named;
        if (file.headerRow() > 1) {
            warnings.add("the header is in row " + file.headerRow() + ", and what lies above it is left out.");
        }
        records = file.body();
    }

    @Override
    public Rows.Row next() throws IOException {
        Line line = records.next();
        if (line == null) {
            return null;
        }
        List<String> written = line.cells();
        if (records.atEnd() && areTotals(written)) {
            warnings.add("row " + line.row() + " holds totals, and is left out.");
            return null;
        }
        int width = spelled.length;
        if (written.size() < namedColumns
                || written.size() > width && !CsvRecords.areBlank(written.subList(width, written.size()))) {
            throw new InputException("row " + line.row() + " has " + written.size() + " cells where the header has "
                    + namedColumns + ". Mend or remove it; a cell that holds '"
                    + file.dialect().separator() + "' needs quotes.");
        }
        Object[] cells = new Object[width];
        for (int column = 0; column < namedColumns; column++) {
            String text = file.dialect().spaced() ? written.get(column).stripLeading() : written.get(column);
            cells[column] = spelled[column] == null ? text : spelled[column].plain(line);
        }
        return new Rows.Row(line.row(), cells);
    }

    /** Once all rows are read. */
    void requireYearsLast() {
        Arrays.stream(spelled).filter(Objects::nonNull).forEach(SpelledColumn::requireYearsLast);
    }

    /** What was left out or read as missing, once all rows are read. */
    List<String> warnings() {
        List<String> all = new ArrayList<>(warnings);
        Arrays.stream(spelled)
                .filter(Objects::nonNull)
                .forEach(column -> column.warning().ifPresent(all::add));
        return all;
    }

    @Override
    public void close() throws IOException {
        records.close();
    }

    private List<Integer> positions(Manifest manifest, Predicate<Input> wanted) {
        Map<String, String> found = manifest.columnsIn(file.header());
        return manifest.inputs().stream()
                .filter(wanted.and(input -> found.containsKey(input.column())))
                .map(input -> file.header().indexOf(found.get(input.column())))
                .toList();
    }

    private void spell(List<Integer> positions, Spelling usual, Spelling told) {
        Spelling spelling = told == null ? usual : told;
        for (int position : positions) {
            spelled[position] = new SpelledColumn(file, position, positions, spelling, told != null);
        }
    }

    private static boolean areTotals(List<String> cells) {
        List<String> filled = cells.stream()
                .map(String::strip)
                .filter(cell -> !cell.isEmpty())
                .toList();
        return filled.size() > 1
                && TOTALS.matcher(filled.get(0)).matches()
                && filled.stream().skip(1).allMatch(FIGURE.asMatchPredicate());
    }
}
