package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.cli.CsvRecords.Dialect;
import io.shelfcast.cli.CsvRecords.Line;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** A delimited file and its header: of the top rows under each separator, the one that names most of the model's columns. */
record CsvFile(Path path, Dialect dialect, long headerRow, List<String> header) {
    private static final String SEPARATORS = ",;\t|";
    private static final int TOP_ROWS = 20;

    static CsvFile open(Path path, Charset encoding, List<String> wanted) throws IOException {
        List<CsvFile> readings = new ArrayList<>();
        InputException failure = null;
        for (char separator : SEPARATORS.toCharArray()) {
            try (CsvRecords records = new CsvRecords(path, new Dialect(encoding, separator, true))) {
                Line line;
                while ((line = records.next()) != null && (readings.isEmpty() || line.row() <= TOP_ROWS)) {
                    boolean spaced = line.cells().stream().anyMatch(cell -> cell.startsWith(" "));
                    List<String> names = line.cells().stream()
                            .map(cell -> cell.strip().replaceAll("\\s+", " "))
                            .toList();
                    readings.add(new CsvFile(path, new Dialect(encoding, separator, spaced), line.row(), names));
                }
            } catch (InputException wrongSeparatorOrBadFile) {
                failure = wrongSeparatorOrBadFile;
            }
        }
        List<String> foldedColumns = wanted.stream().map(CsvFile::folded).toList();
        if (failure != null && readings.stream().allMatch(reading -> reading.countOf(foldedColumns) == 0)) {
            throw failure;
        }
        return readings.stream()
                .max(Comparator.<CsvFile>comparingLong(reading -> reading.countOf(foldedColumns))
                        .thenComparingLong(reading -> -reading.headerRow)
                        .thenComparingInt(reading -> reading.header.size()))
                .orElseThrow(() -> new InputException("it is empty. Check the export that made it."));
    }

    /** A pass over the rows below the header. */
    CsvRecords body() throws IOException {
        CsvRecords records = new CsvRecords(path, dialect);
        Line skipped;
        do {
            skipped = records.next();
        } while (skipped != null && skipped.row() < headerRow);
        return records;
    }

    private long countOf(List<String> foldedColumns) {
        return header.stream()
                .map(CsvFile::folded)
                .distinct()
                .filter(foldedColumns::contains)
                .count();
    }

    private static String folded(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
    }
}
