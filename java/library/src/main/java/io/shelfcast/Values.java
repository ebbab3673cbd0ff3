package io.shelfcast;

import static java.nio.charset.StandardCharsets.UTF_8;

import module java.base;

/** The rules by which a value becomes a model's number or text. They are those of {@code shelfcast/columns/values.py}. */
final class Values {
    static final int MAX_TEXT_BYTES = 1_000_000;

    /** BigDecimal takes quadratic time over a longer run of digits, which is no category in any spelling. */
    private static final int MAX_DIGITS = 1_000;

    private static final Pattern NUMBER = Pattern.compile("[+-]?(\\d++(\\.\\d*+)?|\\.\\d++)([eE][+-]?\\d{1,3})?");
    private static final Map<String, String> TRUTHS = Map.of("true", "1", "false", "0");

    private Values() {}

    /** Finite, or NaN where missing. */
    static double number(Object value) {
        double number = value instanceof Number given ? given.doubleValue() : spelledNumber(strip(text(value)));
        if (Double.isInfinite(number)) {
            throw notANumber();
        }
        return number;
    }

    /** Well-formed text with no NUL, empty where missing. */
    static String text(Object value) {
        String text = spelling(value);
        boolean mayBeTooLong = text.length() > MAX_TEXT_BYTES / 3;
        if (mayBeTooLong && (text.length() > MAX_TEXT_BYTES || text.getBytes(UTF_8).length > MAX_TEXT_BYTES)) {
            throw new BadValue(
                    String.format(Locale.ROOT, "is longer than the limit of %,d bytes. Shorten it.", MAX_TEXT_BYTES));
        }
        return text;
    }

    /** For a category that was numbers or booleans in training: "3.0" is "3", and "true" is "1". */
    static String numericText(Object value) {
        if (value instanceof Integer || value instanceof Long) {
            return value.toString();
        }
        String text = text(value);
        String spelling = strip(text);
        return NUMBER.matcher(spelling).matches()
                ? plainDecimal(spelling)
                : TRUTHS.getOrDefault(spelling.toLowerCase(Locale.ROOT), text);
    }

    /** As {@link #text}, whatever its length. */
    static String spelling(Object value) {
        String text = wellFormed(value instanceof String given ? given : written(value));
        return text.indexOf('\0') < 0 ? text : text.replace('\0', ' '); // indexOf is vectorised, and replace is not
    }

    /** With U+FFFD for each lone surrogate. */
    static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                int[] points = text.codePoints()
                        .map(point -> Character.getType(point) == Character.SURROGATE ? 0xFFFD : point)
                        .toArray();
                return new String(points, 0, points.length);
            }
        }
        return text;
    }

    /** Unlike {@link String#strip}, this takes no-break spaces too. */
    static String strip(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    static boolean isSpace(char character) {
        return Character.isWhitespace(character) || Character.isSpaceChar(character) || character == 0x85;
    }

    private static double spelledNumber(String text) {
        if (text.isEmpty() || Rows.isPlaceholder(text)) {
            return Double.NaN;
        }
        String spelling = NUMBER.matcher(text).matches() ? text : TRUTHS.get(text.toLowerCase(Locale.ROOT));
        if (spelling == null) {
            throw notANumber();
        }
        return Double.parseDouble(spelling);
    }

    private static BadValue notANumber() {
        return new BadValue("is not a number. Correct it, or leave it empty.");
    }

    private static String written(Object value) {
        return switch (value) {
            case null -> "";
            case Map<?, ?> _ -> "";
            case Boolean truth -> truth ? "1" : "0";
            case Double _, Float _
            when Double.isFinite(((Number) value).doubleValue()) -> plainDecimal(value.toString());
            case Number missing when Double.isNaN(missing.doubleValue()) -> "";
            case BigDecimal decimal
            when Math.abs((long) decimal.scale()) <= MAX_TEXT_BYTES -> plainDecimal(decimal.toPlainString());
            case byte[] bytes -> new String(bytes, UTF_8);
            case Collection<?> items -> items.stream().map(Values::spelling).collect(Collectors.joining(", "));
            case Object array when array.getClass().isArray() -> written(elements(array));
            default -> Dates.moment(value) instanceof LocalDateTime moment ? Dates.text(moment) : value.toString();
        };
    }

    /** Those of an array of any type. */
    static List<Object> elements(Object array) {
        return IntStream.range(0, Array.getLength(array))
                .mapToObj(i -> Array.get(array, i))
                .toList();
    }

    private static String plainDecimal(String spelling) {
        return spelling.length() > MAX_DIGITS
                ? spelling
                : new BigDecimal(spelling).stripTrailingZeros().toPlainString();
    }
}
