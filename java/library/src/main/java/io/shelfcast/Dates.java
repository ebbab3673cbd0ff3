package io.shelfcast;

import static java.time.ZoneOffset.UTC;

import java.sql.Timestamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Calendar;
import java.util.Date;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
            if (text.isEmpty()) {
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
        if (value instanceof LocalDate date) {
            return date.atStartOfDay();
        } else if (value instanceof LocalDateTime written) {
            return written;
        } else if (value instanceof java.sql.Date date) {
            return date.toLocalDate().atStartOfDay();
        } else if (value instanceof Timestamp written) {
            return written.toLocalDateTime();
        } else if (value instanceof Instant instant) {
            return LocalDateTime.ofInstant(instant, UTC);
        } else if (value instanceof OffsetDateTime zoned) {
            return zoned.toLocalDateTime()
                    .minusSeconds(
                            Math.abs(zoned.getYear()) > 9999
                                    ? 0
                                    : zoned.getOffset().getTotalSeconds());
        } else if (value instanceof ZonedDateTime zoned) {
            return moment(zoned.toOffsetDateTime());
        } else if (value instanceof Calendar zoned) {
            return moment(zoned.toInstant());
        }
        return value instanceof Date instant && !(value instanceof java.sql.Time) ? moment(instant.toInstant()) : null;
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
