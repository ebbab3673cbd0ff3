package io.shelfcast.cli;

import module java.base;

/** The two ways to read 01/02/2024. Both read alike the dates that leave no doubt, such as 31 Jan 2024. */
enum DateOrder implements Spelling {
    DAY_FIRST("d/M/", "d-M-", "d.[ ]M[.][ ]"),
    /** Points hardly ever follow the month, so 01.02.2024 leaves no doubt either. */
    MONTH_FIRST("M/d/", "M-d-", "d.[ ]M[.][ ]"),
    /** As the user may order it. */
    MONTH_FIRST_EVEN_WITH_POINTS("M/d/", "M-d-", "M.[ ]d.[ ]");

    private static final Pattern SERIAL_DAY = Pattern.compile("[2-5]\\d{4}([.,]\\d+)?"); // 1954 to 2064
    private static final LocalDate SPREADSHEET_EPOCH = LocalDate.of(1899, 12, 30);
    private static final Pattern UNIX_MILLISECONDS = Pattern.compile("[3-9]\\d{11}|[1-3]\\d{12}"); // 1979 to 2096
    /** The weekday, the endings of "31st" and "Sept", the points of "p.m.", and the name in "GMT+5". */
    private static final Pattern NEEDLESS =
            Pattern.compile("(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\\d)(st|nd|rd|th)|(?<=sep)t\\b"
                    + "|(?<=[ap])\\.(?=m)|(?<=\\.m)\\.|(gmt|utc)(?=[+-])");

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
                    .appendValueReduced(ChronoField.YEAR, 2, 4, 1970)
                    .optionalEnd();
        }
        formatter = layouts.appendPattern("[['T'][,][ ][h:mm[:ss][ ]a][H:mm[:ss")
                .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
                .appendPattern("]][ ][XXX][X]")
                .optionalStart()
                .appendOffset("+H:mm", "Z")
                .optionalEnd()
                .optionalStart()
                .appendZoneText(TextStyle.SHORT, Set.of(ZoneId.of("Europe/London"), ZoneId.of("Asia/Kolkata")))
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    @Override
    public String plain(String cell) {
        if (SERIAL_DAY.matcher(cell).matches()) {
            return SPREADSHEET_EPOCH.plusDays(Long.parseLong(cell, 0, 5, 10)).toString();
        }
        if (UNIX_MILLISECONDS.matcher(cell).matches()) {
            return Instant.ofEpochMilli(Long.parseLong(cell)).toString();
        }
        try {
            var parsed =
                    formatter.parseBest(NEEDLESS.matcher(cell).replaceAll(""), ZonedDateTime::from, LocalDate::from);
            String plain = (parsed instanceof ZonedDateTime zoned ? zoned.toOffsetDateTime() : parsed).toString();
            return plain.startsWith("0") ? null : plain; // a year of three digits is a slip
        } catch (DateTimeException _) {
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
