package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.cli.CsvRecords.Line;
import java.io.IOException;
import java.text.Normalizer;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file's column of numbers or of dates. The first cell that its two spellings read differently settles which it has. */
final class SpelledColumn {
    private static final Set<String> PLACEHOLDERS =
            Set.of("null", "na", "n/a", "#n/a", "nan", "nat", "none", "\\n", "-", "0000-00-00", "0000-00-00 00:00:00");
    private static final Pattern WIDE_OR_SPACE = Pattern.compile("[\\uff01-\\uff5e\\p{Zs}&&[^ ]]");
    private static final Pattern WHOLE = Pattern.compile("(?i)-?\\d++|true|false|");
    private static final Pattern DECIMAL = Pattern.compile("-?\\d++\\.?\\d*+|");
    private static final Pattern ISO = Pattern.compile("\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d:\\d\\d)?");
    private static final Pattern SHORT_DATE = Pattern.compile("(\\d\\d)[-/.]\\d\\d?[-/.](\\d\\d)($|[ Tt,])");

    private final CsvFile file;
    private final int position;
    private final List<Integer> peers;
    private final LongSummaryStatistics placeholderRows = new LongSummaryStatistics();
    private final SortedSet<String> currencies = new TreeSet<>();
    private final Set<String> firstParts = new HashSet<>();
    private final Set<String> lastParts = new HashSet<>();
    private final boolean named;
    private Spelling spelling;
    private boolean settled;

    /**
     * @param peers the positions of all the file's columns of this kind
     * @param named the user named the spelling; otherwise its rival may yet take its place
     */
    SpelledColumn(CsvFile file, int position, List<Integer> peers, Spelling spelling, boolean named) {
        this.file = file;
        this.position = position;
        this.peers = peers;
        this.spelling = spelling;
        this.named = named;
        this.settled = named;
    }

    /** Null for a placeholder. What fits neither spelling stays as it is, for the model to read or refuse. */
    String plain(Line line) throws IOException {
        String cell = line.cells().get(position);
        if (plainAlready().matcher(cell).matches()) {
            return cell;
        }
        cell = tidied(cell);
        if (PLACEHOLDERS.contains(cell.toLowerCase(Locale.ROOT))) {
            placeholderRows.accept(line.row());
            return null;
        }
        if (!settled && !Objects.equals(spelling.plain(cell), spelling.rival().plain(cell))) {
            spelling = settle(line.row(), cell);
            settled = true;
        }
        String plain = spelling.plain(cell);
        if (plain != null) {
            requireOneCurrency(cell);
            noteShortDate(cell);
        } else if (spelling.rival().plain(cell) != null) {
            throw wrong(
                    line.row(),
                    cell,
                    "does not fit " + spelling.option()
                            + ", by which its column is read. Correct it, or leave it empty.");
        }
        return plain == null ? cell : plain;
    }

    /** Once all rows are read. Years do not vary more than days. */
    void requireYearsLast() {
        if (lastParts.size() > 2 * firstParts.size() + 2) {
            throw new InputException(name() + " seems to have a short year first."
                    + " Write years in full or, if it comes last, add --day-first or --month-first.");
        }
    }

    /** What was read as missing, once all rows are read. */
    Optional<String> warning() {
        return placeholderRows.getCount() == 0
                ? Optional.empty()
                : Optional.of(name() + ", row " + placeholderRows.getMin() + ": a placeholder is read as missing ("
                        + placeholderRows.getCount() + " such in the column).");
    }

    /** Most cells match this, and are spared the slow reading. */
    private Pattern plainAlready() {
        if (spelling instanceof DateOrder) {
            return ISO;
        }
        return settled && spelling == DecimalMark.POINT ? DECIMAL : WHOLE;
    }

    /** The first cell of the column that fits one spelling only decides, and without one its peers do. */
    private Spelling settle(long row, String cell) throws IOException {
        Set<Spelling> elsewhere = new HashSet<>();
        try (CsvRecords all = file.body()) {
            Line line;
            while ((line = all.next()) != null) {
                for (int peer : peers) {
                    Spelling shown = peer < line.cells().size()
                            ? shownBy(tidied(line.cells().get(peer)))
                            : null;
                    if (shown != null && peer == position) {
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
        if (spelling == DecimalMark.POINT && file.dialect().separator() != ';' && !cell.contains(",")) {
            return spelling;
        }
        Spelling rival = spelling.rival();
        throw wrong(
                row,
                cell,
                "may mean " + shortest(spelling.plain(cell)) + " or " + shortest(rival.plain(cell))
                        + ", and nothing in the file says which. Add " + spelling.option() + " or " + rival.option()
                        + ".");
    }

    /** The only spelling that fits this cell, or null if both or neither do. */
    private Spelling shownBy(String cell) {
        boolean fits = spelling.plain(cell) != null;
        return fits == (spelling.rival().plain(cell) != null) ? null : fits ? spelling : spelling.rival();
    }

    private void noteShortDate(String cell) {
        Matcher date = SHORT_DATE.matcher(cell);
        if (!named && spelling instanceof DateOrder && date.lookingAt()) {
            firstParts.add(date.group(1));
            lastParts.add(date.group(2));
        }
    }

    private void requireOneCurrency(String cell) {
        String currency = spelling instanceof DecimalMark ? DecimalMark.currencyIn(cell) : null;
        if (currency != null && currencies.add(currency) && currencies.size() > 1) {
            throw new InputException(
                    name() + " mixes the currencies " + String.join(" and ", currencies) + ". Convert them to one.");
        }
    }

    /** Normalising the whole cell would also turn 10² into 102. */
    private static String tidied(String cell) {
        return WIDE_OR_SPACE
                .matcher(cell)
                .replaceAll(odd -> Matcher.quoteReplacement(Normalizer.normalize(odd.group(), Normalizer.Form.NFKC)))
                .strip();
    }

    private static String shortest(String plain) {
        return plain.replaceFirst("(\\.\\d+?)0+$", "$1");
    }

    private String name() {
        return "column \"" + file.header().get(position) + "\"";
    }

    private InputException wrong(long row, String cell, String problem) {
        String shown = cell.length() > 40 ? cell.substring(0, 40) + "..." : cell;
        return new InputException(name() + ", row " + row + ": \"" + shown + "\" " + problem);
    }
}
