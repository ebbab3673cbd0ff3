package io.shelfcast;

import module java.base;
import java.lang.System.Logger.Level;

/** Counts the malformed JSON and unusable photos of one call, whose rows are scored without them, and tells of them once. */
final class Trouble {
    /** From this many on, a majority of unusable photos means a wrong folder and not a few gaps. */
    private static final int TOO_MANY_UNUSABLE = 10;

    private static final int NAMED_IN_MESSAGES = 5;
    private static final Comparator<Fault> BY_ROW = Comparator.comparingLong(Fault::row);

    private record Fault(long row, String description) {}

    private final Map<String, LongSummaryStatistics> malformedRows = new HashMap<>();
    private final Set<Object> photos = new HashSet<>();
    private final Map<Object, Fault> unusable = new HashMap<>();
    private String photoColumn;

    static void warn(String message) {
        System.getLogger(Trouble.class.getPackageName()).log(Level.WARNING, message);
    }

    synchronized void malformedJson(String column, long row) {
        malformedRows.computeIfAbsent(column, _ -> new LongSummaryStatistics()).accept(row);
    }

    synchronized void sawPhoto(Object photo) {
        photos.add(photo);
    }

    synchronized void unusablePhoto(String column, Object photo, long row, String problem) {
        // A web address may carry a password.
        String name = photo instanceof String path && !path.contains("://")
                ? "'" + BadValue.shown(path, 200) + "'"
                : "row " + row;
        photoColumn = column;
        unusable.merge(photo, new Fault(row, name + " (" + problem + ")"), BinaryOperator.minBy(BY_ROW));
    }

    synchronized void tell(int rows, Path photoFolder) {
        malformedRows.forEach(
                (column, malformed) -> warn("Column \"" + column + "\" holds malformed JSON in " + malformed.getCount()
                        + " of " + rows + " rows, first in row " + malformed.getMin() + ". It is read as empty."));
        if (unusable.isEmpty()) {
            return;
        }
        int unnamed = unusable.size() - NAMED_IN_MESSAGES;
        String named = unusable.values().stream()
                .sorted(BY_ROW)
                .limit(NAMED_IN_MESSAGES)
                .map(Fault::description)
                .collect(Collectors.joining(
                        ", ", "", unnamed > 0 ? String.format(Locale.ROOT, " and %,d more", unnamed) : ""));
        String problem = String.format(
                Locale.ROOT,
                "column \"%s\": %,d of %,d photos are missing or broken: %s.",
                photoColumn,
                unusable.size(),
                photos.size(),
                named);
        if (photos.stream().anyMatch(String.class::isInstance)) {
            problem += " Paths start from " + photoFolder.toAbsolutePath().normalize() + ".";
        }
        if (unusable.size() >= TOO_MANY_UNUSABLE && 2 * unusable.size() > photos.size()) {
            throw new InputException(problem + " Supply the photos, correct the column, or empty those cells.");
        }
        warn(problem + " Their rows go without a photo.");
    }
}
