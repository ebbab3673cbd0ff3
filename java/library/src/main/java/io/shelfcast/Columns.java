package io.shelfcast;

import io.shelfcast.Rows.Row;
import module java.base;

/** Picks a model's columns out of the caller's rows, in the order of {@link Manifest#columns}. */
final class Columns {
    private final List<String> names;
    private final List<String> required;
    private final int[] json;
    private final int photo;

    Columns(Manifest manifest) {
        names = manifest.columns();
        required = manifest.requiredColumns();
        json = positionsOf(manifest, input -> !input.key().isEmpty()).toArray();
        photo = positionsOf(manifest, input -> input.kind() == Manifest.Kind.PHOTO)
                .findFirst()
                .orElse(-1);
    }

    String name(int position) {
        return names.get(position);
    }

    int positionOf(String column) {
        return names.indexOf(column);
    }

    /** The positions of the columns that hold JSON. */
    int[] json() {
        return json;
    }

    /** The position of the photo column, or -1. */
    int photo() {
        return photo;
    }

    /** Where each column is in this header, and -1 for an optional one that is not. */
    int[] positionsIn(List<String> header) {
        int[] positions = new int[names.size()];
        for (int i = 0; i < positions.length; i++) {
            String found = Names.match(names.get(i), header, names);
            if (found == null && required.contains(names.get(i))) {
                throw missing(names.get(i), header, "");
            }
            positions[i] = found == null ? -1 : header.indexOf(found);
        }
        return positions;
    }

    static Row pick(Row row, int[] positions) {
        Object[] cells = new Object[positions.length];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = positions[i] < 0 ? null : row.cells()[positions[i]];
        }
        return new Row(row.number(), cells);
    }

    Row pick(Map<String, ?> row, long number) {
        Object[] cells = new Object[names.size()];
        for (int i = 0; i < cells.length; i++) {
            String name = names.get(i);
            cells[i] = row.get(name);
            if (cells[i] == null && !row.containsKey(name)) {
                String found = Names.match(name, row.keySet(), names);
                if (found == null && required.contains(name)) {
                    throw missing(name, row.keySet(), " in row " + number);
                }
                cells[i] = found == null ? null : row.get(found);
            }
        }
        return new Row(number, cells);
    }

    private IntStream positionsOf(Manifest manifest, Predicate<Manifest.Input> wanted) {
        return manifest.inputs().stream()
                .filter(wanted)
                .mapToInt(input -> positionOf(input.column()))
                .distinct();
    }

    private InputException missing(String column, Collection<String> given, String place) {
        List<String> used =
                names.stream().map(name -> Names.match(name, given, names)).toList();
        List<String> spare = given.stream().filter(name -> !used.contains(name)).toList();
        String remedy = Names.nearest(column, spare)
                .map(name -> "Did you mean \"" + name + "\"?")
                .orElse("Add it; its values may be empty.");
        return new InputException("The model needs a column \"" + column + "\"" + place + ". " + remedy);
    }
}
