package io.shelfcast;

import static java.lang.Double.NaN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import module java.base;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Series as a Java developer passes them, to a model that answers with three weeks of its units and of its plan. */
class WeeklyTest {
    @AutoClose
    private static final Model ECHO = Model.load(Fixtures.path("weekly-echo.onnx"));

    @Test
    void aSeriesIsAListAnArrayOrJson() {
        List<Object> alike = List.of(
                List.of(0, 1),
                new double[] {0, 1},
                new int[] {0, 1},
                new boolean[] {false, true},
                new BigDecimal[] {BigDecimal.ZERO, BigDecimal.ONE},
                "[0, 1.0]");
        for (Object series : alike) {
            Answer answer = ECHO.score(Map.of("units", series, "planned_prices", series));
            assertThat(answer.byWeek("past")).containsExactly(NaN, 0, 1);
            assertThat(answer.byWeek("plan")).containsExactly(0, 1, NaN);
        }
    }

    @Test
    void anAnswerNamesItsSeriesAndHasNoSingleFigure() {
        Answer answer = ECHO.score(Map.of("sku", 7, "location", "Leeds", "units", List.of(1, 2, 3, 4)));
        assertThat(answer.key("location")).isEqualTo("Leeds");
        assertThat(answer).hasToString("7 {past=[2.0, 3.0, 4.0], plan=[null, null, null]}");
        assertThatThrownBy(answer::expected).hasMessageContaining("Call byWeek");
    }

    @Test
    void aQueryGivesSqlArraysOrJson() throws SQLException {
        for (String series : List.of(
                "ARRAY[1, NULL]", "ARRAY[1.0, NULL]", "ARRAY[true, NULL]", "jsonb '[1, null]'", "'[1, null]'")) {
            try (Connection database = DriverManager.getConnection(System.getProperty("shelfcast.jdbc"));
                    ResultSet rows = database.createStatement().executeQuery("SELECT " + series + " AS units")) {
                assertThat(ECHO.score(rows).getFirst().byWeek("past"))
                        .as(series)
                        .containsExactly(NaN, 1, NaN);
            }
        }
    }
}
