package io.shelfcast;

import static org.assertj.core.api.Assertions.assertThat;

import module java.base;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Generated rows get the answers that Python gave them. */
class ParityTest {
    private final Locale usualLocale = Locale.getDefault();
    private final TimeZone usualZone = TimeZone.getDefault();

    @AfterEach
    void goHome() {
        Locale.setDefault(usualLocale);
        TimeZone.setDefault(usualZone);
    }

    @ParameterizedTest
    @CsvSource({
        "every_kind, en-US, UTC",
        "every_kind, tr-TR, Pacific/Kiritimati",
        "every_kind, ar-EG, America/Los_Angeles",
        "small, tr-TR, Europe/Istanbul",
        "sell_through, tr-TR, America/Los_Angeles",
        "rating, tr-TR, Pacific/Kiritimati",
        "weekly, tr-TR, America/Los_Angeles"
    })
    void awkwardRowsInAnyLocaleAndZone(String name, String locale, String zone) {
        Locale.setDefault(Locale.forLanguageTag(locale));
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        List<Map<String, Object>> rows = Fixtures.table(name + "-rows");
        List<Map<String, Object>> python = Fixtures.table(name + "-answers");
        try (Model model = Model.load(Fixtures.model(name))) {
            List<Answer> answers = model.score(rows);
            Fixtures.assertAgree(answers, python, 1e-4);
            Fixtures.assertAgree(rows.stream().limit(200).map(model::score).toList(), python.subList(0, 200), 1e-4);
            assertThat(answers)
                    .map(Answer::id)
                    .isEqualTo(python.stream()
                            .map(row -> row.get(model.manifest().id()).toString())
                            .toList());
            assertThat(answers.stream()
                            .map(answer -> answer.byWeek("expected")[0])
                            .distinct())
                    .as("the rows move the answer")
                    .hasSizeGreaterThan(100);
        }
    }

    @Test
    void photosOfEveryFormAsPathsAndAsBytes() throws IOException {
        List<Map<String, Object>> python = Fixtures.table("photo-answers");
        try (Model model = Model.load(Fixtures.model("photo"))) {
            List<Answer> answers = model.score(Fixtures.table("photo-rows"), Fixtures.path("forms"));
            Fixtures.assertAgree(answers, python, 0.02);
            assertThat(answers.stream().map(Answer::expected).distinct())
                    .as("the photo moves the answer")
                    .hasSizeGreaterThan(20);
            byte[] first = Files.readAllBytes(
                    Fixtures.path("forms").resolve(answers.get(0).id()));
            Fixtures.assertAgree(List.of(model.score(Map.of("photo", first))), python.subList(0, 1), 0.02);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"every_kind", "photo", "price", "sell_through", "rating", "weekly"})
    void goldenRows(String name) {
        try (Model model = Model.loadVerified(Fixtures.model(name))) {
            assertThat(model.manifest().model()).isEqualTo(name);
        }
    }
}
