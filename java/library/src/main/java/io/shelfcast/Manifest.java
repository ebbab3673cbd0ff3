package io.shelfcast;

import module java.base;
import tools.jackson.core.JacksonException;

/**
 * What a model file tells its host: which columns it takes, and what it answers.
 *
 * @param id the column that identifies a product; rows may leave it out
 * @param outputs the answers' names, in the order that they are shown
 * @param weeks the selling window that demand and the recommended buy are for, or how far a weekly forecast goes
 * @param serviceLevel how often the recommended buy meets demand
 */
public record Manifest(
        String model,
        String version,
        Task task,
        String id,
        List<Input> inputs,
        List<String> outputs,
        Optional<Integer> weeks,
        Optional<Double> serviceLevel,
        Provenance provenance) {
    private static final String METADATA_KEY = "shelfcast.manifest";
    private static final int FORMAT = 2;
    private static final String LOCATION = "location";

    public enum Task {
        PRICE,
        SELL_THROUGH,
        RATING,
        WEEKLY
    }

    public enum Kind {
        NUMBER,
        DATE,
        CATEGORY,
        TEXT,
        PHOTO,
        SERIES
    }

    /**
     * One input tensor, and the column that fills it.
     *
     * @param key the path of a key, where the column holds JSON
     * @param numeric the category was numbers or booleans in training, so "3.0" and "true" mean 3 and 1
     * @param optional the column may be absent: the buy, the known weeks, a date or a series
     * @param ahead the series is a plan, which starts at the first forecast week
     * @param width of a series, the most weeks that the model reads
     * @param flag for a photo, the input that is true where the row has one
     */
    public record Input(
            String name,
            String column,
            Kind kind,
            List<String> key,
            boolean numeric,
            boolean optional,
            boolean todayIfMissing,
            boolean ahead,
            int width,
            Optional<String> flag) {}

    /** The release that trained the model, when, on how many rows, and with which learners. */
    public record Provenance(String shelfcast, String trainedAt, long rows, List<String> learners) {}

    /** Whether each answer is a list, with a figure for each of the coming {@link #weeks}. */
    public boolean isByWeek() {
        return task == Task.WEEKLY;
    }

    /** The columns that say what an answer is for: the id, and a weekly forecast's location. */
    public List<String> keys() {
        var location = inputs.stream()
                .filter(input -> isByWeek() && input.name.equals(LOCATION))
                .map(Input::column);
        return Stream.concat(Stream.of(id), location).toList();
    }

    /** Every column that scoring reads, the keys first. */
    public List<String> columns() {
        return Stream.concat(keys().stream(), inputs.stream().map(Input::column))
                .distinct()
                .toList();
    }

    /** The columns that rows must have, though their values may be null. */
    public List<String> requiredColumns() {
        return inputs.stream()
                .filter(input -> !input.optional())
                .map(Input::column)
                .distinct()
                .toList();
    }

    /** What a header calls each of the model's columns that it has. A required one that it lacks is an error. */
    public Map<String, String> columnsIn(List<String> header) {
        Columns columns = new Columns(this);
        int[] positions = columns.positionsIn(header);
        Map<String, String> found = new LinkedHashMap<>();
        for (int i = 0; i < positions.length; i++) {
            if (positions[i] >= 0) {
                found.put(columns.name(i), header.get(positions[i]));
            }
        }
        return found;
    }

    static Manifest read(Map<String, String> metadata, String origin) {
        if (!metadata.containsKey(METADATA_KEY)) {
            throw new InputException(
                    origin + " is an ONNX file, but not a Shelfcast model. Use one that `shelfcast train` wrote.");
        }
        try {
            Fields fields = Fields.of(Json.parse(metadata.get(METADATA_KEY)));
            fields.requireFormat(FORMAT, origin);
            return manifest(fields, origin);
        } catch (JacksonException | IllegalArgumentException unreadable) {
            throw Store.damaged(origin, "its manifest cannot be read", unreadable);
        }
    }

    private static Manifest manifest(Fields fields, String origin) {
        Fields provenance = Fields.of(fields.get("provenance", Map.class));
        return new Manifest(
                fields.get("model", String.class),
                fields.get("version", String.class),
                known(Task.class, "the task", fields.get("task", String.class), origin),
                fields.get("id", String.class),
                fields.objects("inputs").stream()
                        .map(input -> input(input, origin))
                        .toList(),
                fields.texts("outputs"),
                fields.find("weeks", Number.class).map(Number::intValue),
                fields.find("service_level", Number.class).map(Number::doubleValue),
                new Provenance(
                        provenance.get("shelfcast", String.class),
                        provenance.get("trained_at", String.class),
                        provenance.get("rows", Number.class).longValue(),
                        provenance.texts("learners")));
    }

    private static Input input(Fields fields, String origin) {
        return new Input(
                fields.get("name", String.class),
                fields.get("column", String.class),
                known(Kind.class, "inputs of the kind", fields.get("kind", String.class), origin),
                fields.texts("key"),
                fields.isTrue("numeric"),
                fields.isTrue("optional"),
                fields.isTrue("today_if_missing"),
                fields.isTrue("ahead"),
                fields.find("width", Number.class).orElse(1).intValue(),
                fields.find("flag", String.class));
    }

    private static <E extends Enum<E>> E known(Class<E> choices, String what, String name, String origin) {
        try {
            return Enum.valueOf(choices, name.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException _) {
            throw new InputException(
                    origin + " was made by a newer release, for " + what + " \"" + name + "\". Upgrade Shelfcast.");
        }
    }
}
