package io.shelfcast.cli;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.shelfcast.InputException;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** One pass over a delimited file. Its rows are numbered as a spreadsheet shows them. */
final class CsvRecords implements Closeable {
    private static final int MAX_COLUMNS = 2_000;
    /** A line added after the file's last. The parser lets an unclosed quote swallow the rest, and so this line too. */
    private static final String END = "\u0003 end of file";

    /** How a file is written. {@code spaced}: a space follows each separator. */
    record Dialect(Charset encoding, char separator, boolean spaced) {}

    private final Charset encoding;
    private final CsvReader<CsvRecord> reader;
    private final Iterator<CsvRecord> records;
    private long row;

    CsvRecords(Path path, Dialect dialect) throws IOException {
        BOMInputStream file = BOMInputStream.builder()
                .setInputStream(Files.newInputStream(path))
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        encoding = file.hasBOM() ? Charset.forName(file.getBOMCharsetName()) : dialect.encoding;
        InputStream ended = new SequenceInputStream(file, new ByteArrayInputStream(("\n" + END).getBytes(encoding)));
        reader = CsvReader.builder()
                .fieldSeparator(dialect.separator)
                .trimWhitespacesAroundQuotes(dialect.spaced)
                .skipEmptyLines(false)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .build(
                        CsvRecordHandler.of(limits -> limits.maxFields(MAX_COLUMNS)),
                        new InputStreamReader(ended, encoding.newDecoder()));
        records = reader.iterator();
    }

    /** The number of the row that {@link #next} gave last. */
    long row() {
        return row;
    }

    /** The next row that is not blank, or null from the end on. */
    List<String> next() {
        try {
            while (records.hasNext()) {
                List<String> cells = records.next().getFields();
                row++;
                if (cells.get(cells.size() - 1).endsWith(END)) {
                    if (cells.size() == 1 && cells.get(0).equals(END)) {
                        return null;
                    }
                    throw malformed(row);
                }
                if (!areBlank(cells)) {
                    return cells;
                }
            }
            return null;
        } catch (CsvParseException error) {
            if (error.getCause() != null && error.getCause().getMessage().contains("maximum limit of")) {
                throw new InputException(
                        "row " + (row + 1) + " has more than the limit of 2,000 columns. Remove some.");
            }
            throw malformed(row + 1);
        } catch (UncheckedIOException error) {
            if (error.getCause() instanceof CharacterCodingException) {
                throw new InputException("part of it is not " + encoding
                        + " text. Save it as \"CSV UTF-8\", or add --encoding windows-1252.");
            }
            throw error;
        }
    }

    static boolean areBlank(List<String> cells) {
        return cells.stream().allMatch(String::isBlank);
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }

    private static InputException malformed(long row) {
        return new InputException(
                "row " + row + " has a stray or unclosed quote. Inside a quoted cell, write \" as \"\".");
    }
}
