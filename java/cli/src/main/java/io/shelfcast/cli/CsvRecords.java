package io.shelfcast.cli;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.shelfcast.InputException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** One pass over the rows of a delimited file that are not blank. */
final class CsvRecords implements Closeable {
    private static final int MAX_COLUMNS = 2_000;

    /** How a file is written. {@code spaced}: a space follows each separator. */
    record Dialect(Charset encoding, char separator, boolean spaced) {}

    /** A row's number, as a spreadsheet shows it, and its cells. */
    record Line(long row, List<String> cells) {}

    private final Charset encoding;
    private final CsvReader<CsvRecord> reader;
    private final Iterator<CsvRecord> records;
    private long row;
    private Line ahead;

    CsvRecords(Path path, Dialect dialect) throws IOException {
        BOMInputStream file = BOMInputStream.builder()
                .setInputStream(Files.newInputStream(path))
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        encoding = file.hasBOM() ? Charset.forName(file.getBOMCharsetName()) : dialect.encoding;
        reader = CsvReader.builder()
                .fieldSeparator(dialect.separator)
                .trimWhitespacesAroundQuotes(dialect.spaced)
                .allowUnclosedQuote(false)
                .skipEmptyLines(false)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .build(
                        CsvRecordHandler.of(limits -> limits.maxFields(MAX_COLUMNS)),
                        new InputStreamReader(file, encoding.newDecoder()));
        records = reader.iterator();
    }

    /** Null from the end on. */
    Line next() {
        Line line = ahead == null ? read() : ahead;
        ahead = null;
        return line;
    }

    boolean atEnd() {
        ahead = next();
        return ahead == null;
    }

    static boolean areBlank(List<String> cells) {
        return cells.stream().allMatch(String::isBlank);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private Line read() {
        try {
            while (records.hasNext()) {
                Line line = new Line(++row, records.next().getFields());
                if (!areBlank(line.cells)) {
                    return line;
                }
            }
            return null;
        } catch (CsvParseException error) {
            throw new InputException("row " + (row + 1) + " " + problem(error.getMessage()));
        } catch (UncheckedIOException error) {
            if (error.getCause() instanceof CharacterCodingException) {
                throw new InputException("part of it is not " + encoding
                        + " text. Save it as \"CSV UTF-8\", or add --encoding windows-1252.");
            }
            throw error;
        }
    }

    /** The parser tells its failures apart by their wording alone. */
    private static String problem(String failure) {
        if (failure.contains("maximum limit of")) {
            return "has more than the limit of 2,000 columns. Remove some.";
        }
        return failure.contains("size of")
                ? "has an unclosed quote, or a cell past the limit of 1,000,000 bytes. Close or shorten it."
                : "has a stray or unclosed quote. Inside a quoted cell, write \" as \"\".";
    }
}
