package io.shelfcast;

import module java.base;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;

/** Strict JSON as maps, lists and scalars. It accepts what Python's reader does, and the last duplicate key wins. */
final class Json {
    static final int MAX_DEPTH = 64;

    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNumberLength(Values.MAX_TEXT_BYTES)
                    .maxNameLength(Values.MAX_TEXT_BYTES)
                    .maxNestingDepth(MAX_DEPTH)
                    .build())
            .build();
    private static final int DIGITS_OF_64_BITS = 20;

    private Json() {}

    static Object parse(String text) {
        try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), text)) {
            parser.nextToken();
            Object document = value(parser);
            require(parser.nextToken() == null, parser, "text after the end");
            return document;
        }
    }

    private static Object value(JsonParser parser) {
        require(parser.hasCurrentToken(), parser, "no value");
        return switch (parser.currentToken()) {
            case START_OBJECT -> object(parser);
            case START_ARRAY -> list(parser);
            case VALUE_STRING -> string(parser);
            case VALUE_NUMBER_INT -> integer(parser);
            case VALUE_NUMBER_FLOAT -> fraction(parser);
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            default -> null;
        };
    }

    private static Map<String, Object> object(JsonParser parser) {
        Map<String, Object> fields = new HashMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
            String name = string(parser);
            parser.nextToken();
            fields.put(name, value(parser));
        }
        return fields;
    }

    private static List<Object> list(JsonParser parser) {
        List<Object> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(value(parser));
        }
        return items;
    }

    private static String string(JsonParser parser) {
        String text = parser.getString();
        require(Values.wellFormed(text).equals(text), parser, "half a surrogate pair");
        return text;
    }

    /** Exact up to 64 bits, signed or not, and a double past them. */
    private static Number integer(JsonParser parser) {
        if (parser.getStringLength() <= DIGITS_OF_64_BITS) {
            BigInteger exact = parser.getBigIntegerValue();
            if (exact.bitLength() <= (exact.signum() < 0 ? 63 : 64)) {
                return exact;
            }
        }
        return fraction(parser);
    }

    private static Double fraction(JsonParser parser) {
        double number = Double.parseDouble(parser.getString());
        require(Double.isFinite(number), parser, "a number out of range");
        return number;
    }

    private static void require(boolean holds, JsonParser parser, String problem) {
        if (!holds) {
            throw new StreamReadException(parser, problem);
        }
    }
}
