package io.shelfcast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import module java.base;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** What goes into the tensors, beside Python's. A model's answers alone would hide a difference between two unseen values. */
class HostRulesTest {
    private static final List<List<String>> KEYS = List.of(List.of("fabric"), List.of("box", "weight"), List.of("👗"));
    private static final Map<String, Function<Object, Object>> RULES = Map.of(
            "text", Values::text,
            "numeric", Values::numericText,
            "number", value -> withoutNaN(Values.number(value)),
            "days", value -> withoutNaN(Dates.days(value)),
            "series",
                    value -> Arrays.stream(Series.padded(value, 4, false))
                            .mapToObj(HostRulesTest::withoutNaN)
                            .toList(),
            "keys",
                    value -> KEYS.stream()
                            .map(key -> Values.text(JsonKeys.lookUp(JsonKeys.document(value), key)))
                            .toList());

    @Test
    void valuesAreReadAsPythonReadsThem() {
        SoftAssertions softly = new SoftAssertions();
        for (Map<String, Object> python : Fixtures.table("values")) {
            Object value = python.get("value");
            RULES.forEach((name, rule) -> softly.assertThat(outcome(rule, value))
                    .as("%s of <%.200s>", name, value)
                    .isEqualTo(python.get(name) instanceof Double number ? withoutNaN(number) : python.get(name)));
        }
        softly.assertAll();
    }

    @TestFactory
    Stream<DynamicTest> photosAreDecodedAsPythonDecodesThem() {
        Path folder = Fixtures.path("forms");
        return Fixtures.table("pixels").stream().map(python -> {
            String name = (String) python.get("name");
            return dynamicTest(name, () -> {
                if (name.startsWith("broken")) {
                    assertThatThrownBy(() -> Photos.decode(name, folder), name).isInstanceOf(BadValue.class);
                    return;
                }
                Picture picture = Photos.decode(name, folder);
                byte[] wanted = Base64.getDecoder().decode((String) python.get("rgb"));
                assertThat(List.of(picture.height(), picture.width(), 3))
                        .as(name)
                        .isEqualTo(python.get("shape"));
                double levelsApart = IntStream.range(0, wanted.length)
                        .map(i -> Math.abs((wanted[i] & 255) - (picture.rgb()[i] & 255)))
                        .average()
                        .orElseThrow();
                // Lossy WebP and colour profiles leave the rounding to the decoder.
                boolean exact = !name.matches("(?!lossless|with-profile).*webp|cmyk-with-profile.jpg");
                assertThat(levelsApart).as(name).isLessThan(exact ? 0.05 : 2);
            });
        });
    }

    private static Object outcome(Function<Object, Object> rule, Object value) {
        try {
            return rule.apply(value);
        } catch (BadValue refusal) {
            return Map.of("error", refusal.getMessage().substring("is ".length()));
        }
    }

    private static Double withoutNaN(double number) {
        return Double.isNaN(number) ? null : Double.valueOf(number + 0.0); // -0.0 is 0.0
    }
}
