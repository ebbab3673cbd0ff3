package io.shelfcast;

import module java.base;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;

/** A JDBC result as values that depend neither on the JVM's time zone nor on the connection staying open. */
final class QueryRows implements Rows.Reader<SQLException> {
    private static final String ZONED = "timestamptz";

    private final ResultSet result;
    private final String[] types;
    private final int[] wanted;
    private long rowsRead;
    private boolean ended;

    /** Only the columns at these positions are read. The others stay null. */
    QueryRows(ResultSet result, int[] positions) throws SQLException {
        this.result = result;
        ResultSetMetaData header = result.getMetaData();
        types = new String[header.getColumnCount()];
        wanted = Arrays.stream(positions)
                .filter(position -> position >= 0)
                .sorted()
                .toArray();
        for (int position : wanted) {
            boolean zoned = header.getColumnType(position + 1) == Types.TIMESTAMP_WITH_TIMEZONE;
            types[position] = zoned ? ZONED : String.valueOf(header.getColumnTypeName(position + 1));
        }
    }

    static List<String> columns(ResultSet result) throws SQLException {
        ResultSetMetaData header = result.getMetaData();
        List<String> columns = new ArrayList<>();
        for (int column = 1; column <= header.getColumnCount(); column++) {
            columns.add(header.getColumnLabel(column));
        }
        return columns;
    }

    @Override
    public Rows.Row next() throws SQLException {
        ended = ended || !result.next(); // some drivers fail when asked again after the last row
        if (ended) {
            return null;
        }
        Object[] row = new Object[types.length];
        for (int position : wanted) {
            row[position] = value(position + 1, types[position]);
        }
        return new Rows.Row(++rowsRead, row);
    }

    private Object value(int column, String type) throws SQLException {
        if (type.equals("money")) {
            return money(result.getString(column));
        }
        Object value = type.startsWith("json") ? result.getString(column) : result.getObject(column);
        return switch (value) {
            case null -> null;
            case String text -> text;
            case Object _ when type.equals(ZONED) -> result.getObject(column, OffsetDateTime.class);
            // A Timestamp cannot hold the hour that the JVM's zone skips in spring.
            case Timestamp _ -> result.getObject(column, LocalDateTime.class);
            case Array items -> items.getArray();
            case Blob bytes -> bytes.getBytes(1, Math.toIntExact(bytes.length()));
            case Clob text -> text.getSubString(1, Math.toIntExact(text.length()));
            default -> value;
        };
    }

    /** PostgreSQL's driver fails on "$1,000.00". Another locale's spelling stays text, and is refused as no number. */
    private static Object money(String spelling) {
        boolean dollars = spelling != null && spelling.matches("-?\\$?[\\d,]+\\.\\d+");
        return dollars ? new BigDecimal(spelling.replaceAll("[$,]", "")) : spelling;
    }
}
