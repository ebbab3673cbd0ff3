package io.shelfcast;

import static org.assertj.core.api.Assertions.assertThat;

import module java.base;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.ObjectMapper;

/** The models and Python's answers, which {@code tests/contract/test_java.py} makes before it runs Maven. */
final class Fixtures {
    private Fixtures() {}

    static Path path(String name) {
        return Path.of(System.getProperty("shelfcast.fixtures"), name);
    }

    static Path model(String name) {
        return path("onnx_models").resolve(name);
    }

    static List<Map<String, Object>> table(String name) {
        return new ObjectMapper().readValue(path(name + ".json"), new TypeReference<>() {});
    }

    static void assertAgree(List<Answer> answers, List<Map<String, Object>> python, double relative) {
        assertThat(answers).isNotEmpty().hasSameSizeAs(python);
        for (int row = 0; row < answers.size(); row++) {
            Answer answer = answers.get(row);
            for (String output : answer.toMapByWeek().keySet()) {
                Object stored = python.get(row).get(output);
                double[] wanted = Series.weeks(stored instanceof List ? stored : Collections.singleton(stored));
                assertThat(answer.byWeek(output))
                        .as("%s of row %d, %s", output, row, answer.id())
                        .usingElementComparator(
                                (given, other) -> Math.abs(given - other) <= 1e-9 + relative * Math.abs(other)
                                        ? 0
                                        : given.compareTo(other))
                        .containsExactly(wanted);
            }
        }
    }
}
