package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Manifest;
import io.shelfcast.Manifest.Input;
import io.shelfcast.Manifest.Kind;
import io.shelfcast.Rows;
import io.shelfcast.cli.CsvFile.Line;
import module java.base;

/** A file's rows as the model takes them: with plain numbers and dates, and without totals or notes below them. */
final class CsvRows implements Rows.Reader<IOException>, Closeable {
    private static final int FOOTER_ROWS = 20;
    private static final Pattern TOTALS = Pattern.compile("(?i)((grand )?totals?|sum(me)?|gesamt):?");
    private static final Pattern FIGURE = Pattern.compile("(?U)\\W{0,3}\\d[\\d\\s.,:/-]*+\\W{0,3}");
    private static final Pattern UNIT = Pattern.compile(
            "(?i)[(\\[]?(in )?([-%$€£¥]|usd|eur|gbp|[km]?g|[cmk]?m|m?l|lbs?|oz|pcs|units|days|weeks)[)\\]]?");
    /** What exports put around a cell so that a spreadsheet neither runs it nor makes a number of it: '-1, ="0123". */
    private static final Pattern GUARDED =
            Pattern.compile("(?s)^(?:'([-+=@].*|\\d[\\w./-]*[\\dA-Z]|\\d)|=\"([^\"]*)\")\\z");

    private final CsvFile file;
    private final List<String> columns;
    private final boolean spaced;
    private final int width;
    private final Map<Integer, SpelledColumn> spelled = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();
    private final Stream<Line> body;
    private final Iterator<Line> lines;
    private final Deque<Line> ahead = new ArrayDeque<>();
    private long lastRow;

    /** Where the mark or the order is null, the file's own cells decide. */
    CsvRows(CsvFile file, Manifest manifest, DecimalMark mark, DateOrder order) throws IOException {
        this.file = file;
        columns = file.columns().reversed().stream()
                .dropWhile(String::isEmpty)
                .toList()
                .reversed();
        spaced = file.isSpaced();
        spell(
                manifest,
                input -> input.kind() == Kind.NUMBER
                        || input.numeric() && input.key().isEmpty(),
                DecimalMark.POINT,
                mark);
        spell(manifest, input -> input.kind() == Kind.DATE, DateOrder.DAY_FIRST, order);
        if (file.header().row() > 1) {
            warnings.add("the header is in row " + file.header().row() + ", and what lies above it is left out.");
        }
        List<Line> top;
        try (Stream<Line> rows = file.body()) {
            top = rows.limit(2).toList();
        }
        // Some exports end every row with a separator, or only the header.
        int[] widths = top.stream().mapToInt(line -> line.cells().size()).toArray();
        boolean even = widths.length == 2 && widths[0] == widths[1] && widths[0] >= columns.size();
        width = even ? widths[0] : file.header().cells().size();
        boolean units = even && areUnits(top.getFirst().cells(), top.getLast().cells());
        if (units) {
            warnings.add("row " + top.getFirst().row() + " holds units of measure, and is left out.");
        }
        body = file.body().skip(units ? 1 : 0);
        lines = body.iterator();
    }

    List<String> columns() {
        return columns;
    }

    @Override
    public Rows.Row next() throws IOException {
        if (ahead.isEmpty() && !readPastAnyFooter()) {
            return null;
        }
        Line line = ahead.remove();
        List<String> written = line.cells();
        int named = Math.min(width, file.header().cells().size());
        if (written.size() != width
                || width > named && !filled(written.subList(named, width)).isEmpty()) {
            throw new InputException("row " + line.row() + " has " + written.size() + " cells where the header has "
                    + named + ". Mend or remove it; a cell that holds '" + file.separator() + "' needs quotes.");
        }
        Object[] cells = new Object[columns.size()];
        for (int column = 0; column < cells.length; column++) {
            String text = spaced ? written.get(column).stripLeading() : written.get(column);
            text = text.startsWith("'") || text.startsWith("=")
                    ? GUARDED.matcher(text).replaceFirst("$1$2")
                    : text;
            cells[column] = spelled.get(column) instanceof SpelledColumn values ? values.plain(line.row(), text) : text;
        }
        return new Rows.Row(line.row(), cells);
    }

    /** The checks that need all rows, and then what was left out or read as missing. */
    List<String> finish() {
        spelled.values().forEach(column -> column.finish(warnings::add));
        return warnings;
    }

    @Override
    public void close() {
        body.close();
    }

    /** False at the end. Rows that look like a footer are one only if no other row follows. */
    private boolean readPastAnyFooter() {
        List<String> footer = new ArrayList<>();
        while (lines.hasNext()) {
            Line line = lines.next();
            String content = lastRow == 0 ? null : footerIn(line.cells(), !ahead.isEmpty() || line.row() > lastRow + 1);
            lastRow = line.row();
            ahead.add(line);
            if (content == null || ahead.size() > FOOTER_ROWS) {
                return true;
            }
            footer.add("row " + line.row() + " holds " + content + ", and is left out.");
        }
        ahead.clear();
        warnings.addAll(footer);
        return false;
    }

    /** Null for a row that may be a product. */
    private String footerIn(List<String> cells, boolean setApart) {
        List<String> filled = filled(cells);
        if (filled.size() > 1
                && TOTALS.matcher(filled.getFirst()).matches()
                && filled.stream().skip(1).allMatch(FIGURE.asMatchPredicate())) {
            return "totals";
        }
        boolean alone = filled.size() == 1 && !cells.getFirst().isBlank();
        boolean cutShort = cells.size() < width;
        boolean isNote = 2 * filled.size() <= width
                && (setApart ? alone || cutShort : alone && cutShort)
                && String.join(" ", filled).contains(" ");
        return isNote ? "a note, \"%.60s\"".formatted(String.join(", ", filled)) : null;
    }

    private void spell(Manifest manifest, Predicate<Input> wanted, Spelling usual, Spelling told) {
        Map<String, String> found = manifest.columnsIn(columns);
        List<Integer> positions = manifest.inputs().stream()
                .filter(wanted.and(input -> found.containsKey(input.column())))
                .map(input -> columns.indexOf(found.get(input.column())))
                .toList();
        for (int position : positions) {
            spelled.put(
                    position, new SpelledColumn(file, position, positions, told == null ? usual : told, told != null));
        }
    }

    /** Whether a row has nothing but units, such as "kg" or "$", and one of them above a figure. */
    private static boolean areUnits(List<String> cells, List<String> below) {
        return cells.size() > 1
                && filled(cells).stream().allMatch(UNIT.asMatchPredicate())
                && IntStream.range(0, cells.size())
                        .anyMatch(i -> !cells.get(i).matches("\\s*-?\\s*")
                                && FIGURE.matcher(below.get(i)).matches());
    }

    private static List<String> filled(List<String> cells) {
        return cells.stream().filter(cell -> !cell.isBlank()).map(String::strip).toList();
    }
}
