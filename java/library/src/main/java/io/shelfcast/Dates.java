package io.shelfcast;

import static java.time.ZoneOffset.UTC;

import module java.base;

/** The rules for dates: a time with a zone counts in UTC, and one without counts as written. */
final class Dates {
    private static final Pattern UNIX_SECONDS = Pattern.compile("(\\d{9,10})(\\.\\d+)?");
    private static final Pattern ISO = Pattern.compile("(?<year>\\d{4})(-?)(?<month>\\d\\d)\\2(?<day>\\d\\d)"
            + "(\\D(?<hour>\\d\\d)(:?(?<minute>\\d\\d)(:?(?<second>\\d\\d)([.,]\\d+)?)?)?"
            + " ?(?<zone>Z|[+-]\\d\\d(:?\\d\\d){0,2})?)?");
    private static final DateTimeFormatter SECONDS = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT);

    private Dates() {}

    /** Whole days since 1970, or NaN where missing. */
    static double days(Object value) {
        LocalDateTime moment = moment(value);
        if (moment == null) {
            String text = Values.strip(Values.text(value));
            if (text.isEmpty() || Rows.isPlaceholder(text)) {
                return Double.NaN;
            }
            moment = parse(text);
        }
        if (moment.getYear() < 1 || moment.getYear() > 9999) {
            throw notADate();
        }
        return moment.toLocalDate().toEpochDay();
    }

    /** Null unless the value has one of Java's date types. */
    static LocalDateTime moment(Object value) {
        return switch (value) {
            case LocalDate date -> date.atStartOfDay();
            case LocalDateTime written -> written;
            case java.sql.Date date -> date.toLocalDate().atStartOfDay();
            case java.sql.Timestamp written -> written.toLocalDateTime();
            case java.sql.Time _ -> null;
            case Instant instant -> LocalDateTime.ofInstant(instant, UTC);
            case OffsetDateTime infinity when Math.abs(infinity.getYear()) > 9999 -> infinity.toLocalDateTime();
            case OffsetDateTime zoned -> moment(zoned.toInstant());
            case ZonedDateTime zoned -> moment(zoned.toOffsetDateTime());
            case Calendar zoned -> moment(zoned.toInstant());
            case Date instant -> moment(instant.toInstant());
            case null, default -> null;
        };
    }

    static String text(LocalDateTime moment) {
        if (moment.toLocalTime().equals(LocalTime.MIDNIGHT)) {
            return moment.toLocalDate().toString();
        }
        int micros = moment.getNano() / 1000;
        return SECONDS.format(moment) + (micros == 0 ? "" : String.format(Locale.ROOT, ".%06d", micros));
    }

    private static LocalDateTime parse(String text) {
        Matcher seconds = UNIX_SECONDS.matcher(text);
        if (seconds.matches()) {
            return LocalDateTime.ofEpochSecond(Long.parseLong(seconds.group(1)), 0, UTC);
        }
        Matcher iso = ISO.matcher(text);
        if (!iso.matches()) {
            throw notADate();
        }
        try {
            ZoneOffset zone = iso.group("zone") == null ? UTC : ZoneOffset.of(iso.group("zone"));
            return LocalDate.of(part(iso, "year"), part(iso, "month"), part(iso, "day"))
                    .atTime(part(iso, "hour"), part(iso, "minute"), part(iso, "second"))
                    .minusSeconds(zone.getTotalSeconds());
        } catch (DateTimeException outOfRange) {
            throw notADate();
        }
    }

    private static int part(Matcher iso, String name) {
        return iso.group(name) == null ? 0 : Integer.parseInt(iso.group(name));
    }

    private static BadValue notADate() {
        return new BadValue("is not a date. Write it like 2024-01-31, or leave it empty.");
    }
}
