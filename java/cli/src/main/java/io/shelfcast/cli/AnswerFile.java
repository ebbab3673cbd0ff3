package io.shelfcast.cli;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import io.shelfcast.Answer;
import io.shelfcast.InputException;
import io.shelfcast.Manifest;
import io.shelfcast.ShelfcastException;
import module java.base;

/** Answers as CSV in which no cell can run as a formula. The file appears whole, or an older one stays as it was. */
final class AnswerFile implements AutoCloseable {
    private static final Pattern FORMULA = Pattern.compile("(?![+-]\\d+(\\.\\d+)?\\z)(\\s*[=+@-]|[\\t\\r])");
    /** Spreadsheets in other countries split at a semicolon, and what follows one could be a formula. */
    private static final QuoteStrategy AROUND_ANY_SEPARATOR = new QuoteStrategy() {
        @Override
        public boolean quoteValue(int line, int column, String value) {
            return value.indexOf(';') >= 0 || value.indexOf(',') >= 0 || value.indexOf('\t') >= 0;
        }
    };

    private final Path path;
    private final Path draft;
    private final Manifest manifest;
    private final FileChannel channel;
    private final CsvWriter csv;
    private List<String> keys;
    private long rows;

    private AnswerFile(Path path, char separator, Manifest manifest) throws IOException {
        this.path = path;
        this.manifest = manifest;
        draft = path.resolveSibling(
                ".unfinished-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
        draft.toFile().deleteOnExit();
        channel = FileChannel.open(draft, CREATE_NEW, WRITE);
        if (Files.exists(path)
                && path.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(path));
        }
        csv = CsvWriter.builder()
                .fieldSeparator(separator)
                .quoteStrategy(AROUND_ANY_SEPARATOR)
                .lineDelimiter(LineDelimiter.LF)
                .build(Channels.newOutputStream(channel));
    }

    static AnswerFile create(Path path, Manifest manifest) {
        String name = path.toString().toLowerCase(Locale.ROOT);
        if (!name.endsWith(".csv") && !name.endsWith(".tsv")) {
            throw new InputException(path + ": its ending names no format that is written. Use .csv, .tsv.");
        }
        if (!Files.isDirectory(path.toAbsolutePath().getParent()) || Files.isDirectory(path)) {
            throw new InputException(path + " cannot be written. Name a file in a folder that exists.");
        }
        try {
            return new AnswerFile(
                    Files.exists(path) ? path.toRealPath() : path, name.endsWith(".tsv") ? '\t' : ',', manifest);
        } catch (IOException error) {
            throw unwritable(path, error);
        }
    }

    /** Writes the header, with the id and location columns if the input has them. */
    void begin(List<String> inputColumns, String origin) {
        Map<String, String> found = manifest.columnsIn(inputColumns);
        if (found.isEmpty()) {
            throw new InputException(
                    "it has no column \"" + manifest.id() + "\", nor any other that the model reads. Add it.");
        }
        keys = manifest.keys().stream().filter(found::containsKey).toList();
        if (!found.containsKey(manifest.id())) {
            System.err.println(origin + " has no column \"" + manifest.id()
                    + "\", so only their order ties the answers to its rows.");
        }
        csv.writeRecord(Stream.concat(keys.stream().map(AnswerFile::asText), manifest.outputs().stream())
                .toList());
    }

    void add(Answer answer) {
        List<String> cells = new ArrayList<>();
        keys.forEach(key -> cells.add(asText(answer.key(key))));
        for (String output : manifest.outputs()) {
            cells.add(manifest.isByWeek() ? asList(answer.byWeek(output)) : asNumber(answer.get(output)));
        }
        try {
            csv.writeRecord(cells);
        } catch (UncheckedIOException error) {
            throw unwritable(path, error.getCause());
        }
        rows++;
    }

    /** Puts the file in its place, and counts its rows. */
    long publish() {
        try {
            csv.flush();
            channel.force(true);
            channel.close();
            Files.move(draft, path, ATOMIC_MOVE);
            return rows;
        } catch (IOException error) {
            throw unwritable(path, error);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
        Files.deleteIfExists(draft);
    }

    private static ShelfcastException unwritable(Path path, IOException error) {
        return new ShelfcastException(
                path + " could not be written: " + Main.reason(error) + ". Mend that and run again.");
    }

    private static String asText(String text) {
        return text != null && FORMULA.matcher(text).lookingAt() ? "'" + text : text;
    }

    private static String asList(double[] numbers) {
        return Arrays.stream(numbers)
                .mapToObj(number -> Objects.toString(asNumber(number)))
                .collect(Collectors.joining(",", "[", "]"));
    }

    private static String asNumber(double number) {
        if (Double.isNaN(number)) {
            return null;
        }
        String shortest = Double.toString(number);
        return shortest.indexOf('E') < 0
                ? shortest
                : new BigDecimal(shortest).stripTrailingZeros().toPlainString();
    }
}
