package io.shelfcast;

import module java.base;
import tools.jackson.core.JacksonException;

/** Checks a model against golden.json: made-up rows, and the answers that they got when it was trained. */
final class Golden {
    private static final int FORMAT = 1;
    /** Processors round differently, but damage is never this small. */
    private static final double RELATIVE_TOLERANCE = 1e-3;

    private static final double ABSOLUTE_TOLERANCE = 1e-6;

    private Golden() {}

    static void verify(Model model, Path modelFile) {
        Path file = modelFile.resolveSibling(Store.GOLDEN);
        byte[] content;
        try {
            content = Files.readAllBytes(file);
        } catch (IOException error) {
            throw Store.unreadable(file, error);
        }
        try {
            Fields golden = Fields.of(Json.parse(Values.spelling(content)));
            golden.requireFormat(FORMAT, file.toString());
            List<Map<String, Object>> rows = golden.objects("rows").stream()
                    .map(row -> row(row, model.manifest()))
                    .toList();
            List<Fields> recorded = golden.objects("answers");
            if (rows.isEmpty() || rows.size() != recorded.size()) {
                throw Store.damaged(file, "its rows and answers do not pair up", null);
            }
            compare(model, rows, recorded, modelFile);
        } catch (JacksonException | BadValue | IllegalArgumentException unreadable) {
            throw Store.damaged(file, "it is not the JSON that training wrote", unreadable);
        }
    }

    private static Map<String, Object> row(Fields stored, Manifest manifest) {
        Map<String, Object> row = new HashMap<>();
        stored.values().forEach((column, value) -> row.put(column.toString(), value));
        for (Manifest.Input input : manifest.inputs()) {
            if (input.kind() == Manifest.Kind.PHOTO) {
                stored.find(input.column(), String.class)
                        .ifPresent(png ->
                                row.put(input.column(), Base64.getDecoder().decode(png)));
            }
        }
        return row;
    }

    private static List<Answer> answers(Model model, List<Map<String, Object>> rows, Path modelFile) {
        try {
            return model.score(rows);
        } catch (InputException misfit) {
            throw Store.damaged(modelFile, "it does not take the rows in " + Store.GOLDEN, misfit);
        }
    }

    private static void compare(Model model, List<Map<String, Object>> rows, List<Fields> recorded, Path modelFile) {
        List<Answer> answers = answers(model, rows, modelFile);
        for (int row = 0; row < answers.size(); row++) {
            Answer answer = answers.get(row);
            for (String output : model.manifest().outputs()) {
                Object stored = recorded.get(row).values().get(output);
                double[] wanted = Series.weeks(stored instanceof List ? stored : Collections.singleton(stored));
                double[] given = answer.byWeek(output);
                if (given.length != wanted.length
                        || !IntStream.range(0, given.length).allMatch(i -> isClose(given[i], wanted[i]))) {
                    String sign = "its %s for row %s of %s is %s, not %s"
                            .formatted(output, row + 1, Store.GOLDEN, Arrays.toString(given), Arrays.toString(wanted));
                    throw Store.damaged(modelFile, sign, null);
                }
            }
        }
    }

    private static boolean isClose(double given, double wanted) {
        return Math.abs(given - wanted) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * Math.abs(wanted)
                || Double.isNaN(given) && Double.isNaN(wanted);
    }
}
