package io.shelfcast;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The keys of a JSON column. */
final class JsonKeys {
    private static final int MAX_DEPTH = 64;

    private JsonKeys() {}

    /** The cell's object: empty where it has none, and null where it is malformed. */
    static Map<?, ?> document(Object cell) {
        if (cell instanceof Map<?, ?> parsed) {
            return parsed;
        }
        String text = Values.text(cell);
        if (isTooDeep(text)) {
            throw new BadValue("is nested deeper than the limit of " + MAX_DEPTH + " levels. Flatten it.");
        }
        try {
            return !Values.strip(text).isEmpty() && Json.parse(text) instanceof Map<?, ?> parsed ? parsed : Map.of();
        } catch (IOException malformed) {
            return null;
        }
    }

    static Object lookUp(Object document, List<String> key) {
        Object value = document;
        for (String name : key) {
            value = value instanceof Map<?, ?> fields ? fields.get(name) : null;
        }
        return value;
    }

    private static boolean isTooDeep(String text) {
        int depth = 0;
        boolean quoted = false;
        for (int i = 0; i < text.length() && depth <= MAX_DEPTH; i++) {
            switch (text.charAt(i)) {
                case '"' -> quoted = !quoted;
                case '\\' -> i += quoted ? 1 : 0;
                case '{', '[' -> depth += quoted ? 0 : 1;
                case '}', ']' -> depth -= quoted ? 0 : 1;
                default -> {}
            }
        }
        return depth > MAX_DEPTH;
    }
}
