package io.shelfcast;

import io.shelfcast.Rows.Row;
import module java.base;

/** One call's rows on their way through the graph, in stretches that run side by side. */
final class Scoring {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    /** Fewer rows than this are not worth another thread, unless they have photos. */
    private static final int SHORTEST_STRETCH = 64;

    private static final int LONGEST_STRETCH = 768;

    private final Graph graph;
    private final IntFunction<Row> rowAt;
    private final Path photoFolder;
    private final Answer[] answers;
    private final Trouble trouble = new Trouble();

    Scoring(Graph graph, int rows, IntFunction<Row> rowAt, Path photoFolder) {
        this.graph = graph;
        this.rowAt = rowAt;
        this.photoFolder = photoFolder;
        answers = new Answer[rows];
    }

    List<Answer> answers() {
        int shortest = graph.columns().photo() < 0 ? SHORTEST_STRETCH : 1;
        int stretch = Math.clamp(answers.length / (4 * CORES), shortest, LONGEST_STRETCH);
        if (answers.length <= stretch) {
            score(0, answers.length);
        } else {
            scoreSideBySide(stretch);
        }
        trouble.tell(answers.length, photoFolder);
        return Collections.unmodifiableList(Arrays.asList(answers));
    }

    /** Returns only when every stretch has ended, as the graph may be freed afterwards. The earliest row's error wins. */
    private void scoreSideBySide(int stretch) {
        ConcurrentSkipListMap<Integer, Throwable> failures = new ConcurrentSkipListMap<>();
        IntStream.range(0, Math.ceilDiv(answers.length, stretch)).parallel().forEach(i -> {
            try {
                if (failures.lowerKey(i) == null) {
                    score(i * stretch, Math.min((i + 1) * stretch, answers.length));
                }
            } catch (RuntimeException | Error failure) {
                failures.put(i, failure);
            }
        });
        if (!failures.isEmpty()) {
            Throwable first = failures.firstEntry().getValue();
            if (first instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) first;
        }
    }

    private void score(int start, int end) {
        Batch batch = graph.borrowBatch();
        try {
            for (int i = start; i < end; i++) {
                Row row = rowAt.apply(i);
                parseJson(row.cells(), row.number());
                Picture picture = picture(row.cells(), row.number());
                if (picture != null || batch.isFull()) {
                    batch.answerInto(answers, i);
                }
                batch.add(row, picture);
            }
            batch.answerInto(answers, end);
        } finally {
            graph.giveBack(batch);
        }
    }

    private void parseJson(Object[] cells, long row) {
        for (int cell : graph.columns().json()) {
            String column = graph.columns().name(cell);
            try {
                Map<?, ?> document = JsonKeys.document(cells[cell]);
                if (document == null) {
                    trouble.malformedJson(column, row);
                }
                cells[cell] = document;
            } catch (BadValue problem) {
                throw problem.at(column, row, cells[cell]);
            }
        }
    }

    /** Null where the row has no usable photo. */
    private Picture picture(Object[] cells, long row) {
        int cell = graph.columns().photo();
        Object photo = cell < 0 ? null : Photos.photoIn(cells[cell]);
        if (photo == null) {
            return null;
        }
        trouble.sawPhoto(photo);
        try {
            return Photos.decode(photo, photoFolder);
        } catch (BadValue problem) {
            trouble.unusablePhoto(graph.columns().name(cell), photo, row, problem.getMessage());
            return null;
        }
    }
}
