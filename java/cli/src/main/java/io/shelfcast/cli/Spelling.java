package io.shelfcast.cli;

/** One of two rival ways to write a number or a date, of which a column keeps to one. */
sealed interface Spelling permits DecimalMark, DateOrder {
    /** The cell as the model reads it, or null if it does not fit this spelling. */
    String plain(String cell);

    Spelling rival();

    /** The command line's name for it. */
    String option();
}
