package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Model;
import io.shelfcast.Rows;
import module java.base;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "score",
        sortOptions = false,
        description = "Score a file or a query: the id column, then the outputs, in input order.")
final class ScoreCommand implements Callable<Integer> {
    private static final String URL_VARIABLE = "SHELFCAST_JDBC";

    @Parameters(paramLabel = "MODEL_PATH", description = Main.MODEL_PATH)
    Path modelPath;

    @Option(names = "--input", paramLabel = "FILE", description = "Score this CSV or TSV file.")
    Path input;

    @Option(names = "--query", paramLabel = "SQL", description = "Score this query's rows.")
    String query;

    @Option(
            names = "--jdbc",
            paramLabel = "URL",
            description = "The query's database. " + URL_VARIABLE + " keeps a password off the command line.")
    String url = System.getenv(URL_VARIABLE);

    @Option(
            names = "--out",
            paramLabel = "FILE",
            required = true,
            description = "Write the answers to this CSV or TSV file.")
    Path out;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            defaultValue = "UTF-8",
            description = "The input's, unless it has a byte-order mark. Default: UTF-8.")
    Charset encoding;

    @Option(names = "--decimal-comma", description = "The input writes 1.234,5.")
    boolean decimalComma;

    @Option(names = "--decimal-point", description = "The input writes 1,234.5.")
    boolean decimalPoint;

    @Option(names = "--day-first", description = "The input writes 31/01/2024.")
    boolean dayFirst;

    @Option(names = "--month-first", description = "The input writes 1/31/2024.")
    boolean monthFirst;

    @Override
    public Integer call() throws IOException {
        checkUsage();
        try (Model model = Model.load(modelPath);
                AnswerFile answers = AnswerFile.create(out, model.manifest())) {
            try {
                if (input == null) {
                    Query.score(url, query, model, answers);
                } else {
                    scoreFile(model, answers);
                }
            } catch (InputException wrong) {
                throw new InputException((input == null ? Query.ORIGIN : input) + ": " + wrong.getMessage());
            }
            long rows = answers.publish();
            System.out.printf(
                    Locale.ROOT,
                    "Scored %,d %s with %s %s into %s.%n",
                    rows,
                    rows == 1 ? "row" : "rows",
                    model.manifest().model(),
                    model.manifest().version(),
                    out);
        }
        return 0;
    }

    private void checkUsage() throws IOException {
        if ((input == null) == (query == null)) {
            throw new InputException("Say what to score with one of --input FILE or --query SQL.");
        }
        if (query != null && url == null) {
            throw new InputException("--query needs a database. Give --jdbc URL, or set " + URL_VARIABLE + ".");
        }
        if (decimalComma && decimalPoint) {
            throw new InputException("Give --decimal-comma or --decimal-point, not both.");
        }
        if (dayFirst && monthFirst) {
            throw new InputException("Give --day-first or --month-first, not both.");
        }
        if (input != null && !Files.isRegularFile(input)) {
            throw new InputException(input + ": there is no such file. Check the path.");
        }
        if (input != null && !input.toString().matches("(?is).*\\.(csv|tsv|tab|txt)")) {
            throw new InputException(
                    input + ": its ending names no format that is read. Use .csv or .tsv, or `shelfcast score`.");
        }
        if (input != null && Files.exists(out) && Files.isSameFile(input, out)) {
            throw new InputException(
                    out + " is the input file, and the answers would replace its rows. Choose another --out.");
        }
    }

    private void scoreFile(Model model, AnswerFile answers) throws IOException {
        CsvFile file = CsvFile.open(input, encoding, model.manifest().columns());
        DecimalMark mark = decimalComma ? DecimalMark.COMMA : decimalPoint ? DecimalMark.POINT : null;
        DateOrder order = dayFirst ? DateOrder.DAY_FIRST : monthFirst ? DateOrder.MONTH_FIRST_EVEN_WITH_POINTS : null;
        try (CsvRows rows = new CsvRows(file, model.manifest(), mark, order)) {
            answers.begin(rows.columns(), input.toString());
            scorePages(model, rows, answers);
            rows.finish().forEach(warning -> System.err.println(input + ": " + warning));
        }
    }

    /** Each page is scored and written while the next is read. */
    private void scorePages(Model model, CsvRows rows, AnswerFile answers) throws IOException {
        Path photoFolder = input.toAbsolutePath().getParent();
        Rows page = Rows.nextPage(rows.columns(), rows, photoFolder);
        while (!page.isEmpty()) {
            Rows current = page;
            var scoring = CompletableFuture.runAsync(() -> model.score(current).forEach(answers::add));
            try {
                page = Rows.nextPage(rows.columns(), rows, photoFolder);
            } finally {
                await(scoring);
            }
        }
    }

    private static void await(CompletableFuture<Void> work) {
        try {
            work.join();
        } catch (CompletionException wrapped) {
            throw wrapped.getCause() instanceof RuntimeException failure ? failure : wrapped;
        }
    }
}
