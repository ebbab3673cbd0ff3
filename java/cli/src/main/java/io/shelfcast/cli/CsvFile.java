package io.shelfcast.cli;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.shelfcast.InputException;
import module java.base;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.BOMInputStream;

/** A delimited file and its header: of the top rows under each separator, the one that names most of the model's columns. */
record CsvFile(Path path, Charset encoding, char separator, Line header) {
    private static final int TOP_ROWS = 20;
    private static final int MAX_COLUMNS = 2_000;

    /** A row's number, as a spreadsheet shows it, and its cells. */
    record Line(long row, List<String> cells) {}

    static CsvFile open(Path path, Charset encoding, List<String> wanted) throws IOException {
        List<CsvFile> readings = new ArrayList<>();
        InputException failure = null;
        for (char separator : ",;\t|".toCharArray()) {
            try (Stream<Line> lines = new CsvFile(path, encoding, separator, null).lines(true)) {
                lines.limit(TOP_ROWS).forEach(line -> readings.add(new CsvFile(path, encoding, separator, line)));
            } catch (InputException wrongSeparatorOrBadFile) {
                failure = wrongSeparatorOrBadFile;
            }
        }
        if (failure != null && readings.stream().allMatch(reading -> reading.countOf(wanted) == 0)) {
            throw failure;
        }
        return readings.stream()
                .max(Comparator.<CsvFile>comparingLong(reading -> reading.countOf(wanted))
                        .thenComparingLong(reading -> -reading.header.row)
                        .thenComparingInt(reading -> reading.header.cells.size()))
                .orElseThrow(() -> new InputException("it is empty. Check the export that made it."));
    }

    List<String> columns() {
        return header.cells.stream()
                .map(cell -> cell.strip().replaceAll("\\s+", " "))
                .toList();
    }

    /** Whether a space follows each separator. */
    boolean isSpaced() {
        return header.cells.stream().anyMatch(cell -> cell.startsWith(" "));
    }

    /** The rows below the header that are not blank. */
    Stream<Line> body() throws IOException {
        return lines(isSpaced()).filter(line -> line.row > header.row);
    }

    private Stream<Line> lines(boolean spaced) throws IOException {
        BOMInputStream file = BOMInputStream.builder()
                .setPath(path)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        Charset marked = file.hasBOM() ? Charset.forName(file.getBOMCharsetName()) : encoding;
        Iterator<CsvRecord> records = CsvReader.builder()
                .fieldSeparator(separator)
                .trimWhitespacesAroundQuotes(spaced)
                .allowUnclosedQuote(false)
                .skipEmptyLines(false)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .build(
                        CsvRecordHandler.of(limits -> limits.maxFields(MAX_COLUMNS)),
                        new InputStreamReader(file, marked.newDecoder()))
                .iterator();
        return Stream.iterate(read(records, 1, marked), Objects::nonNull, line -> read(records, line.row + 1, marked))
                .filter(line -> !line.cells.stream().allMatch(String::isBlank))
                .onClose(() -> Uncheck.run(file::close));
    }

    /** Null at the end. The parser tells its failures apart by their wording alone. */
    private static Line read(Iterator<CsvRecord> records, long row, Charset encoding) {
        try {
            return records.hasNext() ? new Line(row, records.next().getFields()) : null;
        } catch (CsvParseException error) {
            throw new InputException("row " + row + " has "
                    + switch (error.getMessage()) {
                        case String said
                        when said.contains("maximum limit of") -> "more than the limit of 2,000 columns. Remove some.";
                        case String said
                        when said.contains("size of") ->
                            "an unclosed quote, or a cell past the limit of 1,000,000 bytes. Close or shorten it.";
                        default -> "a stray or unclosed quote. Inside a quoted cell, write \" as \"\".";
                    });
        } catch (UncheckedIOException error) {
            String remedy = " text. Save it as \"CSV UTF-8\", or add --encoding windows-1252.";
            throw error.getCause() instanceof CharacterCodingException
                    ? new InputException("part of it is not " + encoding + remedy)
                    : error;
        }
    }

    private long countOf(List<String> wanted) {
        UnaryOperator<String> folded = name -> name.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
        Set<String> names = header.cells.stream().map(folded).collect(Collectors.toSet());
        return wanted.stream().map(folded).filter(names::contains).count();
    }
}
