package io.shelfcast.cli;

import static java.time.ZoneOffset.UTC;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.time.temporal.ChronoField.OFFSET_SECONDS;
import static java.time.temporal.ChronoField.YEAR;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** The two ways to read 01/02/2024. Both read alike the dates that leave no doubt, such as 31 Jan 2024. */
enum DateOrder implements Spelling {
    DAY_FIRST("d/M/", "d-M-", "d.[ ]M.[ ]"),
    /** Points hardly ever follow the month, so 01.02.2024 leaves no doubt either. */
    MONTH_FIRST("M/d/", "M-d-", "d.[ ]M.[ ]"),
    /** As the user may order it. */
    MONTH_FIRST_EVEN_WITH_POINTS("M/d/", "M-d-", "M.[ ]d.[ ]");

    private static final Pattern SERIAL_DAY = Pattern.compile("[2-5]\\d{4}([.,]\\d+)?"); // 1954 to 2064
    private static final LocalDate SPREADSHEET_EPOCH = LocalDate.of(1899, 12, 30);
    private static final Pattern UNIX_MILLISECONDS = Pattern.compile("[3-9]\\d{11}|[1-3]\\d{12}"); // 1979 to 2096
    /** The weekday, and the endings of "31st" and "Sept". */
    private static final Pattern NEEDLESS =
            Pattern.compile("(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\\d)(st|nd|rd|th)|(?<=sep)t\\b");

    private final DateTimeFormatter formatter;

    DateOrder(String withSlashes, String withHyphens, String withPoints) {
        var layouts = new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern("[uuuu-M-d][uuuu/M/d][uuuu.M.d][uuuu[ ][-]MMM[ ][-]d]");
        String gap = "[.][,][ ][-][/]";
        for (String beforeTheYear : List.of(
                withSlashes,
                withHyphens,
                withPoints,
                "d" + gap + "MMMM" + gap,
                "d" + gap + "MMM" + gap,
                "MMMM" + gap + "d" + gap,
                "MMM" + gap + "d" + gap)) {
            layouts.optionalStart()
                    .appendPattern(beforeTheYear)
                    .appendValueReduced(YEAR, 2, 4, 1970)
                    .optionalEnd();
        }
        formatter = layouts.appendPattern("[['T'][,][ ][h:mm[:ss][ ]a][H:mm[:ss")
                .appendFraction(NANO_OF_SECOND, 0, 9, true)
                .appendPattern("]][ ]['UTC']['GMT'][XXX][X]]")
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    @Override
    public String plain(String cell) {
        if (SERIAL_DAY.matcher(cell).matches()) {
            return SPREADSHEET_EPOCH
                    .plusDays(Integer.parseInt(cell.substring(0, 5)))
                    .toString();
        }
        if (UNIX_MILLISECONDS.matcher(cell).matches()) {
            return LocalDate.ofInstant(Instant.ofEpochMilli(Long.parseLong(cell)), UTC)
                    .toString();
        }
        try {
            TemporalAccessor parsed = formatter.parse(NEEDLESS.matcher(cell).replaceAll(""));
            LocalDate day = parsed.isSupported(OFFSET_SECONDS)
                    ? LocalDate.ofInstant(OffsetDateTime.from(parsed).toInstant(), UTC)
                    : LocalDate.from(parsed);
            return day.getYear() < 1000 ? null : day.toString(); // a year of three digits is a slip
        } catch (DateTimeException misfit) {
            return null;
        }
    }

    @Override
    public Spelling rival() {
        return this == DAY_FIRST ? MONTH_FIRST : DAY_FIRST;
    }

    @Override
    public String option() {
        return this == DAY_FIRST ? "--day-first" : "--month-first";
    }
}
