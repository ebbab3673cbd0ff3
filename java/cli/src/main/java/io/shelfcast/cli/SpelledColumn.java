package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Rows;
import io.shelfcast.cli.CsvFile.Line;
import module java.base;

/** A file's column of numbers or of dates. The first cell that its two spellings read differently settles which it has. */
final class SpelledColumn {
    private static final Pattern WIDE_OR_SPACE = Pattern.compile("[\\uff01-\\uff5e\\p{Zs}&&[^ ]]");
    private static final Pattern WHOLE = Pattern.compile("(?i)-?\\d++|true|false|");
    private static final Pattern DECIMAL = Pattern.compile("-?\\d++\\.?\\d*+|");
    private static final Pattern ISO = Pattern.compile("\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d:\\d\\d)?");
    private static final Pattern SHORT_DATE =
            Pattern.compile("(\\d\\d)[-/.](?:0?\\d|1[0-2])[-/.]([0-2]\\d|3[01])($|[ Tt,])");

    private final CsvFile file;
    private final int position;
    private final List<Integer> peers;
    private final LongSummaryStatistics placeholderRows = new LongSummaryStatistics();
    private final SortedSet<String> currencies = new TreeSet<>();
    private final Set<String> firstParts = new HashSet<>();
    private final Set<String> lastParts = new HashSet<>();
    private Spelling spelling;
    private boolean settled;
    private boolean yearMayLead;

    /** The peers are all the file's columns of this kind. Unless the user told the spelling, its rival may yet win. */
    SpelledColumn(CsvFile file, int position, List<Integer> peers, Spelling spelling, boolean told) {
        this.file = file;
        this.position = position;
        this.peers = peers;
        this.spelling = spelling;
        settled = told;
        yearMayLead = !told && spelling instanceof DateOrder;
    }

    /** Null for a placeholder. What fits neither spelling stays as it is, for the model to read or refuse. */
    String plain(long row, String written) throws IOException {
        Pattern plainAlready =
                spelling instanceof DateOrder ? ISO : settled && spelling == DecimalMark.POINT ? DECIMAL : WHOLE;
        if (plainAlready.matcher(written).matches()) {
            return written;
        }
        String cell = tidied(written);
        if (Rows.isPlaceholder(cell)) {
            placeholderRows.accept(row);
            return null;
        }
        if (!settled && !Objects.equals(spelling.plain(cell), spelling.rival().plain(cell))) {
            spelling = settle(row, cell);
            settled = true;
        }
        String plain = spelling.plain(cell);
        if (plain == null && spelling.rival().plain(cell) != null) {
            throw wrong(
                    row,
                    cell,
                    "does not fit " + spelling.option()
                            + ", by which its column is read. Correct it, or leave it empty.");
        }
        if (plain != null && spelling instanceof DecimalMark) {
            DecimalMark.CURRENCY.matcher(cell).results().forEach(currency -> currencies.add(currency.group()));
        }
        Matcher date = SHORT_DATE.matcher(cell);
        yearMayLead = yearMayLead && date.lookingAt();
        if (yearMayLead) {
            firstParts.add(date.group(1));
            lastParts.add(date.group(2));
        }
        return plain == null ? cell : plain;
    }

    /** Once all rows are read. */
    void finish(Consumer<String> warn) {
        if (currencies.size() > 1) {
            throw new InputException(
                    name() + " mixes the currencies " + String.join(" and ", currencies) + ". Convert them to one.");
        }
        // Only a first part that varies far more than years do shows that it is a day.
        if (yearMayLead && !firstParts.isEmpty() && firstParts.size() <= 2 * lastParts.size() + 10) {
            throw new InputException(name() + " may have a short year first."
                    + " Write years in full or, if it comes last, add --day-first or --month-first.");
        }
        if (placeholderRows.getCount() > 0) {
            warn.accept("%s, row %s: a placeholder is read as missing (%s such in the column)."
                    .formatted(name(), placeholderRows.getMin(), placeholderRows.getCount()));
        }
    }

    /** The first cell of the column that fits one spelling only decides, and without one its peers do. */
    private Spelling settle(long row, String cell) throws IOException {
        Spelling rival = spelling.rival();
        Set<Spelling> elsewhere = new HashSet<>();
        try (Stream<Line> body = file.body()) {
            for (Line line : (Iterable<Line>) body::iterator) {
                for (int peer : peers) {
                    String other =
                            peer < line.cells().size() ? tidied(line.cells().get(peer)) : "";
                    List<Spelling> fitting = Stream.of(spelling, rival)
                            .filter(each -> each.plain(other) != null)
                            .toList();
                    if (fitting.size() == 1 && peer == position) {
                        return fitting.getFirst();
                    } else if (fitting.size() == 1) {
                        elsewhere.addAll(fitting);
                    }
                }
            }
        }
        if (elsewhere.size() == 1) {
            return elsewhere.iterator().next();
        }
        if (spelling == DecimalMark.POINT && file.separator() != ';' && !cell.contains(",")) {
            return spelling;
        }
        String readings = (spelling.plain(cell) + " or " + rival.plain(cell)).replaceAll("(\\.\\d+?)0+\\b", "$1");
        throw wrong(
                row,
                cell,
                "may mean %s, and nothing in the file says which. Add %s or %s."
                        .formatted(readings, spelling.option(), rival.option()));
    }

    /** Normalising the whole cell would also turn 10² into 102. */
    private static String tidied(String cell) {
        return WIDE_OR_SPACE
                .matcher(cell)
                .replaceAll(odd -> Matcher.quoteReplacement(Normalizer.normalize(odd.group(), Normalizer.Form.NFKC)))
                .strip();
    }

    private String name() {
        return "column \"" + file.columns().get(position) + "\"";
    }

    private InputException wrong(long row, String cell, String problem) {
        return new InputException("%s, row %s: \"%.40s\" %s".formatted(name(), row, cell, problem));
    }
}
