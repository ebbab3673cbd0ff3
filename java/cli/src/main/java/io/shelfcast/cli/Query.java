package io.shelfcast.cli;

import io.shelfcast.InputException;
import io.shelfcast.Model;
import io.shelfcast.ShelfcastException;
import module java.base;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Scores a query's rows as they stream in, over a connection that cannot write. */
final class Query {
    static final String ORIGIN = "The query";

    private static final int ROWS_A_FETCH = 1_000;
    private static final String SQLITE_READ_ONLY = "1";
    /** SQL states that blame the query: no result, bad data, a write, an unknown schema, or bad syntax or names. */
    private static final String WRONG_QUERY = "(01|02|07|0A|21|22|23|25|3D|3F|42|54).*";

    private Query() {}

    static void score(String url, String sql, Model model, AnswerFile answers) {
        try (Connection connection = connect(url);
                Statement statement = connection.createStatement()) {
            connection.setReadOnly(true);
            connection.setAutoCommit(false); // PostgreSQL streams only inside a transaction
            statement.setFetchSize(ROWS_A_FETCH);
            try (ResultSet rows = statement.executeQuery(sql)) {
                List<String> columns = new ArrayList<>();
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    columns.add(rows.getMetaData().getColumnLabel(column));
                }
                answers.begin(columns, ORIGIN);
                model.score(rows, Path.of(""), answers::add);
            }
        } catch (SQLException error) {
            if (error.getSQLState() == null || error.getSQLState().matches(WRONG_QUERY)) {
                throw new InputException("the database says: " + reason(error, url) + ".");
            }
            throw new ShelfcastException(
                    ORIGIN + ": the database failed: " + reason(error, url) + ". Check it, then run again.");
        }
    }

    private static Connection connect(String url) {
        // A driver would take "user:password@host" for a host's name, and repeat it in its error.
        if (url.matches("(?s)[^?]*//[^?]*:[^?]*@.*")) {
            throw new InputException(
                    "a JDBC URL takes its login at the end: jdbc:postgresql://host/shop?user=NAME&password=SECRET.");
        }
        try {
            DriverManager.getDriver(url);
        } catch (SQLException noDriver) {
            throw new InputException("no driver takes the database URL. Write jdbc:postgresql://host/shop or "
                    + "jdbc:sqlite:shop.db, or put another database's driver on the class path.");
        }
        Properties options = new Properties();
        if (url.startsWith("jdbc:sqlite:")) {
            options.setProperty("open_mode", SQLITE_READ_ONLY);
        }
        try {
            return DriverManager.getConnection(url, options);
        } catch (SQLException error) {
            throw new InputException("cannot connect to the database: " + reason(error, url) + ". Check its URL.");
        }
    }

    /** The first line only: the later ones may quote rows. */
    private static String reason(SQLException error, String url) {
        String line = Objects.toString(error.getMessage())
                .replace(url, "its URL")
                .lines()
                .findFirst()
                .orElse("");
        return line.replaceFirst("^(ERROR|FATAL): ", "").replaceFirst("\\.$", "");
    }
}
