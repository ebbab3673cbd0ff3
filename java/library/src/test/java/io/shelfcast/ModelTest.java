package io.shelfcast;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import module java.base;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The library as a Java developer meets it. */
class ModelTest {
    private static final Model MODEL = Model.load(Fixtures.model("every_kind"));

    @AfterAll
    static void close() {
        MODEL.close();
    }

    static Stream<Arguments> spellings() {
        return Stream.of(
                arguments(
                        "size",
                        "10",
                        List.of(3, 3L, 3.0, 3.0f, "3", "3.0", new BigDecimal("3.00"), BigInteger.valueOf(3))),
                arguments("organic", false, List.of(true, 1, "true", "1.0")),
                arguments("weight", 1, List.of(2.5, 2.5f, new BigDecimal("2.500"), " 2.5")),
                arguments("weight", 0.3, Arrays.asList(null, "", Double.NaN)),
                arguments("tags", "sale", List.of("new, gift", List.of("new", "gift"), new String[] {"new", "gift"})),
                arguments(
                        "details",
                        "{}",
                        List.of(
                                "{\"👗\": \"wool\", \"👗\": \"silk\", \"box\": {\"weight\": 2.50}}",
                                Map.of("👗", "silk", "box", Map.of("weight", new BigDecimal("2.50"))))),
                arguments(
                        "listed_at",
                        "2024-03-11",
                        List.of(
                                "2024-03-10",
                                LocalDate.of(2024, 3, 10),
                                LocalDateTime.parse("2024-03-10T23:59"),
                                java.sql.Date.valueOf("2024-03-10"),
                                Timestamp.valueOf("2024-03-10 23:59:59"),
                                Instant.parse("2024-03-10T00:00:00Z"),
                                Date.from(Instant.parse("2024-03-10T23:00:00Z")),
                                OffsetDateTime.parse("2024-03-11T01:00+02:00"),
                                ZonedDateTime.parse("2024-03-09T22:00-05:00[America/New_York]"))));
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void javasOwnTypesMeanTheSame(String column, Object another, List<Object> alike) {
        double expected = MODEL.score(with(column, alike.get(0))).expected();
        assertThat(alike)
                .allSatisfy(value ->
                        assertThat(MODEL.score(with(column, value)).expected()).isEqualTo(expected));
        assertThat(MODEL.score(with(column, another)).expected()).isNotEqualTo(expected);
    }

    @Test
    void anIdNeverPassesThroughAFloat() {
        assertThat(MODEL.score(with("sku", 9_007_199_254_740_993L)).id()).isEqualTo("9007199254740993");
        assertThat(MODEL.score(with("title", "silk")).id()).isNull();
    }

    @Test
    void columnsMatchInAnyCaseAndAMissingOneIsNamed() {
        Map<String, Object> row = with("weight", 4);
        Map<String, Double> answer = MODEL.score(row).toMap();
        row.put(" WEIGHT", row.remove("weight"));
        assertThat(MODEL.score(row).toMap()).isEqualTo(answer);

        row.put("Weight", 5);
        assertThatThrownBy(() -> MODEL.score(row))
                .isInstanceOf(InputException.class)
                .hasMessageContaining("Rename one");
        row.remove("Weight");
        row.put("wieght", row.remove(" WEIGHT"));
        assertThatThrownBy(() -> MODEL.score(row))
                .isInstanceOf(InputException.class)
                .hasMessage("The model needs a column \"weight\" in row 1. Did you mean \"wieght\"?");
    }

    @Test
    void theFirstWrongValueIsNamedAndLeavesNothingBehind() {
        Map<String, Double> before = MODEL.score(with("weight", 4)).toMap();
        List<Map<String, Object>> rows = new ArrayList<>(Collections.nCopies(3000, with("weight", 1)));
        rows.set(1499, with("weight", "heavy"));
        rows.set(1600, with("weight", Double.POSITIVE_INFINITY));
        assertThatThrownBy(() -> MODEL.score(rows))
                .isInstanceOf(InputException.class)
                .hasMessage("column \"weight\", row 1500: \"heavy\" is not a number. Correct it, or leave it empty.");
        assertThat(MODEL.score(with("weight", 4)).toMap()).isEqualTo(before);
        assertThat(MODEL.score(List.of())).isEmpty();
    }

    @Test
    void answersAndManifestAreTypedForEachTask() {
        try (Model demand = Model.load(Fixtures.model("sell_through"));
                Model rating = Model.load(Fixtures.model("rating"))) {
            assertThat(demand.manifest().task()).isEqualTo(Manifest.Task.SELL_THROUGH);
            assertThat(demand.manifest().weeks()).contains(6);
            assertThat(demand.manifest().serviceLevel()).contains(0.8);
            assertThat(demand.manifest().columns()).contains("qty_ordered", "units_week_1");
            assertThat(demand.manifest().requiredColumns()).doesNotContain("qty_ordered", "units_week_1");

            Map<String, Object> product = blank(demand);
            Answer unplanned = demand.score(product);
            assertThat(List.of(unplanned.low(), unplanned.prediction(), unplanned.high()))
                    .isSorted();
            assertThat(unplanned.pFlop() + unplanned.pHit()).isBetween(0.0, 1.0);
            assertThat(unplanned.sellThrough()).isEmpty();
            product.put("qty_ordered", unplanned.recommendedBuy());
            assertThat(demand.score(product).pSellOut()).hasValueCloseTo(0.2, within(0.05));

            Answer review = rating.score(blank(rating));
            assertThat(IntStream.rangeClosed(1, 5).mapToDouble(review::pRating).sum())
                    .isCloseTo(1, within(1e-5));
            assertThatThrownBy(review::recommendedBuy).hasMessageContaining("has no output \"recommended_buy\"");
        }
    }

    @Test
    void mostPhotosMissingMeansAWrongFolder(@TempDir Path empty) {
        var rows = IntStream.range(0, 10)
                .mapToObj(number -> Map.of("photo", number + ".jpg"))
                .toList();
        try (Model model = Model.load(Fixtures.model("photo"))) {
            assertThatThrownBy(() -> model.score(rows, empty))
                    .isInstanceOf(InputException.class)
                    .hasMessageContainingAll("10 of 10 photos", "'0.jpg' (no such file)", empty.toString());
        }
    }

    @Test
    void aResultSetGivesPythonsAnswersInAnyZone() throws SQLException {
        TimeZone usual = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("America/Havana")); // whose clocks skip 00:30 on 10 March 2024
        try (Connection database = DriverManager.getConnection(System.getProperty("shelfcast.jdbc"));
                ResultSet rows = database.createStatement().executeQuery("SELECT * FROM products ORDER BY sku")) {
            Fixtures.assertAgree(MODEL.score(rows), Fixtures.table("products-answers"), 1e-4);
        } finally {
            TimeZone.setDefault(usual);
        }
    }

    @Test
    void loadsFromAVersionAFileOrAStream() throws IOException {
        Path file = Model.fileAt(Fixtures.model("every_kind"));
        try (InputStream stream = Files.newInputStream(file)) {
            for (Model model : List.of(Model.load(file.getParent()), Model.load(file), Model.load(stream))) {
                assertThat(model.score(with("weight", 4)).toMap())
                        .isEqualTo(MODEL.score(with("weight", 4)).toMap());
                model.close();
                model.close();
                assertThatThrownBy(() -> model.score(with("weight", 4))).isInstanceOf(IllegalStateException.class);
            }
        }
    }

    /** Maven gives the variable another value that also forbids it, so a fault here still sends nothing. */
    @Test
    @EnabledOnOs({OS.LINUX, OS.MAC})
    void theLibraryItselfForbidsTelemetry() throws IOException {
        Process child = new ProcessBuilder("printenv", "ORT_DISABLE_TELEMETRY").start();
        assertThat(child.inputReader().readAllAsString().strip()).isEqualTo("1");
    }

    @Test
    void refusesWhatItCannotRead() throws IOException {
        String file = Files.readString(Model.fileAt(Fixtures.model("smallest")), ISO_8859_1);
        assertThatThrownBy(() -> load(file.replaceFirst("(\"format\": ?)1", "$19")))
                .hasMessageContaining("has format version 9");
        assertThatThrownBy(() -> load(file.replaceFirst("(\"task\": ?\")price", "$1churn")))
                .hasMessageContaining("made by a newer release, for the task \"churn\"");
        assertThatThrownBy(() -> load(file.replaceFirst("(\"kind\": ?\")number", "$1speech")))
                .hasMessageContaining("made by a newer release, for inputs of the kind \"speech\"");
        assertThatThrownBy(() -> load(file.replace("shelfcast.manifest", "elsewhere.manifest")))
                .hasMessageContaining("not a Shelfcast model");
        assertThatThrownBy(() -> load(file.substring(0, file.length() / 2))).hasMessageContaining("is damaged");
    }

    private static void load(String content) throws IOException {
        Model.load(new ByteArrayInputStream(content.getBytes(ISO_8859_1))).close();
    }

    private static Map<String, Object> with(String column, Object value) {
        Map<String, Object> row = blank(MODEL);
        row.put(column, value);
        return row;
    }

    private static Map<String, Object> blank(Model model) {
        Map<String, Object> row = new HashMap<>();
        model.manifest().requiredColumns().forEach(column -> row.put(column, null));
        return row;
    }
}
