package io.shelfcast;

/** What is wrong with one value. Whoever knows its column and row turns it into a message. */
final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadValue(String problem) {
        super(problem, null, false, false);
    }

    InputException at(String column, long row, Object value) {
        String shown = shown(Values.spelling(value), 40);
        return new InputException("column \"" + column + "\", row " + row + ": \"" + shown + "\" " + getMessage());
    }

    /** The start of a text, on one line. */
    static String shown(String text, int characters) {
        String line = text.replaceAll("(?U)\\s+", " ").strip();
        boolean fits = line.codePointCount(0, line.length()) <= characters;
        return fits ? line : line.substring(0, line.offsetByCodePoints(0, characters)) + "...";
    }
}
