package io.shelfcast;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Picks a model's columns out of the caller's rows, in the order of {@link Manifest#columns}. */
final class Columns {
    static final int ID = 0;

    private final List<String> names;
    private final List<String> required;
    private final int[] json;
    private final int photo;

    Columns(Manifest manifest) {
        names = manifest.columns();
        required = manifest.requiredColumns();
        json = positionsOf(manifest, input -> !input.key().isEmpty()).toArray();
        photo = positionsOf(manifest, input -> input.kind() == Manifest.Kind.PHOTO).findFirst().orElse(-1);
    }

    String name(int position) {
        return names.get(position);
    }

    /** The positions of the columns that hold JSON. */
    int[] json() {
        return json;
    }

    /** The position of the photo column, or -1. */
    int photo() {
        return photo;
    }

    int positionOf(String column) {
        return names.indexOf(column);
    }

    /** Where each column is in this header, and -1 for an optional one that is not. */
    int[] positionsIn(List<String> header) {
        int[] positions = new int[names.size()];
        for (int i = 0; i < positions.length; i++) {
            String found = match(names.get(i), header, "the rows have");
            positions[i] = found == null ? -1 : header.indexOf(found);
        }
        return positions;
    }

    static Object[] pick(Object[] row, int[] positions) {
        Object[] cells = new Object[positions.length];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = positions[i] < 0 ? null : row[positions[i]];
        }
        return cells;
    }

    Object[] pick(Map<String, ?> row, long number) {
        Object[] cells = new Object[names.size()];
        for (int i = 0; i < cells.length; i++) {
            String name = names.get(i);
            cells[i] = row.get(name);
            if (cells[i] == null && !row.containsKey(name)) {
                String found = match(name, row.keySet(), "row " + number + " has");
                cells[i] = found == null ? null : row.get(found);
            }
        }
        return cells;
    }

    private IntStream positionsOf(Manifest manifest, Predicate<Manifest.Input> wanted) {
        return manifest.inputs().stream().filter(wanted).mapToInt(input -> positionOf(input.column())).distinct();
    }

    private String match(String name, Collection<String> given, String subject) {
        String found = Names.match(name, given);
        if (found == null && required.contains(name)) {
            throw new InputException(subject + " no column \"" + name + "\", which the model needs. " + Names.suggestion(name, given));
        }
        return found;
    }
}
