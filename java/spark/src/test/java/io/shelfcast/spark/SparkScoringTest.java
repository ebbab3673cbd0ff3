package io.shelfcast.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.shelfcast.InputException;
import module java.base;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connect.client.SparkConnectClient;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** On Spark's local cluster: two executors, each a JVM of its own. {@code tests/contract/test_java.py} makes the files. */
@Timeout(600)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SparkScoringTest {
    private static final Path FIXTURES = Path.of(System.getProperty("shelfcast.fixtures"));
    private static final Path MODEL = FIXTURES.resolve("onnx_models/every_kind");
    private static final Path SPARK_HOME = Path.of(System.getenv("SPARK_HOME"));
    private static final String SCHEMA = """
            sku BIGINT, title STRING, `brand 👗` STRING, size INT, organic BOOLEAN, weight DECIMAL(8, 3), duty DOUBLE,
            listed_at TIMESTAMP, checked_at TIMESTAMP_NTZ, tags ARRAY<STRING>,
            details STRUCT<`👗`: STRING, box: MAP<STRING, DOUBLE>>""";

    private static SparkSession spark;
    private static Dataset<Row> products;

    @BeforeAll
    static void startCluster() throws IOException {
        Files.createDirectories(SPARK_HOME.resolve("jars"));
        spark = SparkSession.builder()
                .master("local-cluster[2, 1, 1024]")
                .config("spark.executor.extraClassPath", System.getProperty("java.class.path"))
                .config(
                        "spark.executor.extraJavaOptions",
                        "-XX:TieredStopAtLevel=1 -Duser.timezone=America/Los_Angeles")
                .config("spark.scheduler.minRegisteredResourcesRatio", 1.0)
                .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
                .config("spark.sql.files.minPartitionNum", 8)
                .config("spark.sql.files.openCostInBytes", 1)
                .config(
                        "spark.sql.warehouse.dir",
                        SPARK_HOME.resolve("warehouse").toString())
                .config("spark.master.rest.enabled", false)
                .config("spark.ui.enabled", false)
                .getOrCreate();
        products = spark.read()
                .schema(SCHEMA)
                .json(FIXTURES.resolve("products.jsonl").toString());
    }

    @AfterAll
    static void stopCluster() {
        spark.stop();
    }

    @Test
    @Order(1)
    void twoExecutorsLoadTheModelOnceEachAndGivePythonsAnswers() throws IOException {
        Dataset<Row> scored = SparkScoring.score(products, MODEL);
        assertThat(scored.columns()).containsExactly("sku", "prediction", "expected", "low", "high");
        assertThat(scored.rdd().getNumPartitions()).isGreaterThanOrEqualTo(8);
        Map<Long, Row> answers =
                scored.collectAsList().stream().collect(Collectors.toMap(row -> row.getLong(0), Function.identity()));

        JsonNode python = new ObjectMapper()
                .readTree(FIXTURES.resolve("products-answers.json").toFile());
        assertThat(answers).hasSize(python.size());
        for (JsonNode wanted : python) {
            for (String output : List.of("prediction", "expected", "low", "high")) {
                assertThat(answers.get(wanted.get("sku").asLong()).<Double>getAs(output))
                        .isCloseTo(wanted.get(output).asDouble(), withinPercentage(0.01));
            }
        }
        assertThat(loadsInEachExecutorsLog()).containsExactly(1L, 1L);
    }

    @Test
    void aMissingColumnIsNamedBeforeAnyJobRuns() {
        assertThatThrownBy(() -> SparkScoring.score(products.withColumnRenamed("weight", "wieght"), MODEL))
                .isInstanceOf(InputException.class)
                .hasMessage("The model needs a column \"weight\". Did you mean \"wieght\"?");
    }

    @Test
    void aWrongValueFailsTheJobAndIsNamed() throws IOException {
        Dataset<Row> scored = SparkScoring.score(products.withColumn("weight", lit("heavy")), MODEL);
        assertThatThrownBy(scored::collectAsList)
                .hasMessageContaining("column \"weight\", row 1: \"heavy\" is not a number");
    }

    @Test
    void seriesAreArrayColumnsInAndOut() throws IOException {
        Dataset<Row> series =
                spark.sql("SELECT array(3, NULL) AS units, 'Leeds' AS location, 7 AS sku, '[2.5]' AS planned_prices");
        Row answer =
                SparkScoring.score(series, FIXTURES.resolve("weekly-echo.onnx")).first();
        assertThat(answer.json())
                .isEqualTo("{\"sku\":7,\"location\":\"Leeds\",\"past\":[null,3.0,null],\"plan\":[2.5,null,null]}");
    }

    @Test
    void sparkConnectIsRefusedBeforeItsServerIsAsked() throws IOException {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            var client = SparkConnectClient.builder()
                    .connectionString("sc://127.0.0.1:" + server.getLocalPort())
                    .build();
            Dataset<Row> remote =
                    new org.apache.spark.sql.connect.SparkSession(client, new AtomicLong()).table("products");
            assertThatThrownBy(() -> SparkScoring.score(remote, MODEL)).hasMessageStartingWith("Spark Connect cannot");
            client.shutdown();
        }
    }

    private static List<Long> loadsInEachExecutorsLog() throws IOException {
        List<Long> loads = new ArrayList<>();
        try (Stream<Path> files = Files.walk(SPARK_HOME)) {
            for (Path log : files.filter(file -> file.endsWith("stderr")).toList()) {
                loads.add(Files.readString(log, ISO_8859_1)
                        .lines()
                        .filter(line -> line.contains("Loaded version"))
                        .count());
            }
        }
        return loads;
    }
}
