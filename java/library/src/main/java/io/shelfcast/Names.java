package io.shelfcast;

import module java.base;

/** Finds a column by its name, or offers the nearest one. */
final class Names {
    private static final double CLOSE = 0.6;

    private Names() {}

    /**
     * The one given name that is the wanted one, or else is spelled like it ("List Price" for list_price) and is not
     * taken by another of the model's columns. Null if there is none.
     */
    static String match(String wanted, Collection<String> given, List<String> taken) {
        boolean exact = given.contains(wanted);
        String found = null;
        for (String name : given) {
            if (exact ? wanted.equals(name) : name != null && areAlike(wanted, name) && !taken.contains(name)) {
                if (found != null) {
                    throw new InputException("the columns \"" + found + "\" and \"" + name + "\" could both be \""
                            + wanted + "\". Rename one.");
                }
                found = name;
            }
        }
        return found;
    }

    static Optional<String> nearest(String wanted, List<String> names) {
        return names.stream()
                .filter(name -> likeness(wanted, name) >= CLOSE)
                .max(Comparator.comparingDouble(name -> likeness(wanted, name)));
    }

    /** Makes no new text, as it runs on every call that leaves an optional column out. */
    private static boolean areAlike(String one, String other) {
        int i = nextLetter(one, 0);
        int j = nextLetter(other, 0);
        while (one.regionMatches(true, i, other, j, 1)) {
            i = nextLetter(one, i + 1);
            j = nextLetter(other, j + 1);
        }
        return i == one.length() && j == other.length();
    }

    private static int nextLetter(String name, int from) {
        int at = from;
        while (at < name.length()
                && (name.charAt(at) == '_' || name.charAt(at) == '-' || Values.isSpace(name.charAt(at)))) {
            at++;
        }
        return at;
    }

    /** The share of both names that their longest common subsequence covers. */
    private static double likeness(String one, String other) {
        String columns = one.toLowerCase(Locale.ROOT);
        int[] common = new int[columns.length() + 1];
        for (char letter : other.toLowerCase(Locale.ROOT).toCharArray()) {
            int[] before = common.clone();
            for (int i = 1; i < common.length; i++) {
                common[i] = columns.charAt(i - 1) == letter ? before[i - 1] + 1 : Math.max(before[i], common[i - 1]);
            }
        }
        return 2.0 * common[columns.length()] / (one.length() + other.length());
    }
}
