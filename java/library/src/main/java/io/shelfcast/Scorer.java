package io.shelfcast;

import module java.base;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The ways to score, shared by {@link Model} and {@link LiveModel}. Any number of threads may call them at once.
 *
 * <p>Columns are matched exactly, or else ignoring case, spaces, hyphens and underscores, and extra ones are ignored. Answers come in
 * the rows' order, and those of one call all come from one version. A missing column or a wrong value is an
 * {@link InputException} that names it.
 */
public abstract sealed class Scorer implements AutoCloseable permits Model, LiveModel {
    private static final Path WORKING_FOLDER = Path.of("");

    Scorer() {}

    public abstract Manifest manifest();

    /** Scores one row, given as values by column. */
    public final Answer score(Map<String, ?> row) {
        return score(List.of(row)).getFirst();
    }

    /** Scores many rows, on every core. */
    public final List<Answer> score(List<? extends Map<String, ?>> rows) {
        return score(rows, WORKING_FOLDER);
    }

    /** Scores rows whose photo paths start from this folder. */
    public final List<Answer> score(List<? extends Map<String, ?>> rows, Path photoFolder) {
        List<Map<String, ?>> indexed = List.copyOf(rows);
        if (indexed.isEmpty()) {
            return List.of();
        }
        try (Graph graph = lease(indexed.getFirst().keySet())) {
            return new Scoring(
                            graph, indexed.size(), row -> graph.columns().pick(indexed.get(row), row + 1), photoFolder)
                    .answers();
        }
    }

    /** Scores rows that share one header. */
    public final List<Answer> score(Rows rows) {
        try (Graph graph = lease(rows.columns())) {
            return score(graph, rows);
        }
    }

    /** Scores the rest of a query's rows, and leaves the result set open. */
    public final List<Answer> score(ResultSet rows) throws SQLException {
        List<Answer> answers = new ArrayList<>();
        score(rows, WORKING_FOLDER, answers::add);
        return answers;
    }

    /** Scores a query of any length in flat memory, handing over each answer on the calling thread. */
    public final void score(ResultSet rows, Path photoFolder, Consumer<? super Answer> sink) throws SQLException {
        List<String> columns = QueryRows.columns(rows);
        try (Graph graph = lease(columns)) {
            QueryRows query = new QueryRows(rows, graph.columns().positionsIn(columns));
            Rows page;
            while (!(page = Rows.nextPage(columns, query, photoFolder)).isEmpty()) {
                score(graph, page).forEach(sink);
            }
        }
    }

    /** Frees the native memory, once the calls in progress have ended. */
    @Override
    public abstract void close();

    /** The graph to score rows with these columns. It stays loaded until the caller closes it. */
    abstract Graph lease(Collection<String> columns);

    private static List<Answer> score(Graph graph, Rows rows) {
        int[] positions = graph.columns().positionsIn(rows.columns());
        List<Rows.Row> given = rows.rows();
        return new Scoring(graph, given.size(), row -> Columns.pick(given.get(row), positions), rows.photoFolder())
                .answers();
    }
}
