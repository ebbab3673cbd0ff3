package io.shelfcast;

import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamConstraintsException;

/** The keys of a JSON column. */
final class JsonKeys {
    private JsonKeys() {}

    /** The cell's object: empty where it has none, and null where it is malformed. */
    static Map<?, ?> document(Object cell) {
        if (cell instanceof Map<?, ?> parsed) {
            return parsed;
        }
        String text = Values.text(cell);
        try {
            return !Values.strip(text).isEmpty() && Json.parse(text) instanceof Map<?, ?> parsed ? parsed : Map.of();
        } catch (StreamConstraintsException tooDeep) { // no other limit can be reached in a cell's length
            throw new BadValue("is nested deeper than the limit of " + Json.MAX_DEPTH + " levels. Flatten it.");
        } catch (JacksonException malformed) {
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
}
