package io.shelfcast;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import module java.base;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A model inside a service that runs for months: many threads, flat memory, and new versions from the store. */
@Timeout(600)
class ServingTest {
    private static final Map<String, Object> ROW = Map.of("title", "fine silk shirt", "weight", 2);
    private static final Duration NEVER = Duration.ofDays(1);
    private static final int THREADS = 4;

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);

    @TempDir
    Path store;

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void threadsThatShareAModelGetTheirOwnAnswers() throws Exception {
        List<Map<String, Object>> rows = Fixtures.table("small-rows");
        try (Model model = Model.load(Fixtures.model("small"))) {
            var calls = rows.stream()
                    .map(row -> threads.submit(() -> model.score(row)))
                    .toList();
            List<Answer> answers = new ArrayList<>();
            for (Future<Answer> call : calls) {
                answers.add(call.get());
            }
            Fixtures.assertAgree(answers, Fixtures.table("small-answers"), 1e-4);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void memoryStaysFlatOverManyCalls() throws IOException {
        try (Model numbers = Model.load(Fixtures.model("quickest"));
                Model text = Model.load(Fixtures.model("small"))) {
            call(numbers, text, 50_000);
            long before = residentKilobytes();
            call(numbers, text, 400_000);
            assertThat(residentKilobytes() - before)
                    .as("one leaked tensor a call would be over 40 MB")
                    .isLessThan(25_000);
        }
    }

    @Test
    void swapsWithNoFailedRequest() throws Exception {
        double first = publish("small", "first");
        double second = publish("smallest", "second");
        pointAt("first");
        AtomicBoolean swapping = new AtomicBoolean(true);
        Set<Double> seen = ConcurrentHashMap.newKeySet();
        try (LiveModel live = LiveModel.follow(store, Duration.ofMillis(5))) {
            var callers = IntStream.range(0, THREADS)
                    .mapToObj(caller -> threads.submit(() -> {
                        while (swapping.get()) {
                            List<Answer> answers = live.score(Collections.nCopies(1 + 50 * caller, ROW));
                            assertThat(answers)
                                    .allMatch(answer -> answer.version()
                                            .equals(answers.get(0).version()));
                            seen.add(live.score(ROW).expected());
                        }
                    }))
                    .toList();
            for (int swap = 0; swap < 10; swap++) {
                pointAt(swap % 2 == 0 ? "second" : "first");
                seen.clear();
                while (!seen.contains(swap % 2 == 0 ? second : first)
                        && callers.stream().noneMatch(Future::isDone)) {
                    Thread.sleep(5);
                }
            }
            swapping.set(false);
            for (Future<?> caller : callers) {
                caller.get();
            }
            assertThat(seen).isSubsetOf(first, second);
        }
    }

    @Test
    void keepsTheOldVersionUntilTheNewOneIsWhole() throws IOException {
        double old = publish("small", "old");
        double mended = publish("smallest", "new");
        Path model = store.resolve("new/model.onnx");
        byte[] whole = Files.readAllBytes(model);
        pointAt("old");
        try (LiveModel live = LiveModel.follow(store, NEVER)) {
            pointAt("absent");
            assertKept(live, old, "names no version");
            pointAt("../" + store.getFileName() + "/new");
            assertKept(live, old, "names no version");

            pointAt("new");
            Files.write(model, Arrays.copyOf(whole, whole.length / 2));
            assertKept(live, old, "is damaged");
            Files.write(model, whole);
            Files.writeString(
                    store.resolve("new/golden.json"),
                    "{\"format\": 1, \"rows\": [{\"weight\": 2}], \"answers\": [{\"prediction\": 0.01}]}");
            assertKept(live, old, "for row 1 of golden.json");
            Files.writeString(store.resolve("new/golden.json"), "{\"format\": 1}");
            assertKept(live, old, "golden.json is damaged");
            Files.delete(store.resolve("new/golden.json"));
            assertKept(live, old, "golden.json does not exist");
            assertThatThrownBy(() -> LiveModel.follow(store)).isInstanceOf(ShelfcastException.class);

            publish("smallest", "new");
            live.refresh();
            assertThat(live.problem()).isEmpty();
            assertThat(live.score(ROW).expected()).isEqualTo(mended);
        }
    }

    @Test
    void keepsTheOldVersionWhileTheNewOneWouldFailItsRequests() throws IOException {
        double old = publish("smallest", "old");
        double withTitle = publish("small", "new");
        pointAt("old");
        LiveModel live = LiveModel.follow(store, NEVER);
        try (live) {
            live.score(Map.of("weight", 2));
            pointAt("new");
            assertKept(live, old, "needs the column \"title\"");
            live.refresh(); // the last call had a title
            assertThat(live.score(ROW).expected()).isEqualTo(withTitle);
        }
        assertThatThrownBy(() -> live.score(ROW)).isInstanceOf(IllegalStateException.class);
    }

    private static void assertKept(LiveModel live, double expected, String problem) {
        live.refresh();
        assertThat(live.problem().orElseThrow()).contains(problem);
        assertThat(live.score(ROW).expected()).isEqualTo(expected);
    }

    /** Copies a trained model into the store as a version, and gives its answer for the row. */
    private double publish(String model, String version) throws IOException {
        Path trained = Model.fileAt(Fixtures.model(model)).getParent();
        Path folder = Files.createDirectories(store.resolve(version));
        for (String file : List.of("model.onnx", "golden.json")) {
            Files.copy(trained.resolve(file), folder.resolve(file), REPLACE_EXISTING);
        }
        try (Model loaded = Model.load(folder)) {
            return loaded.score(ROW).expected();
        }
    }

    private void pointAt(String version) throws IOException {
        Files.move(Files.writeString(store.resolve("draft"), version + "\n"), store.resolve("CURRENT"), ATOMIC_MOVE);
    }

    /** Calls change their shape all the time, as a call like the last one allocates nothing. */
    private static void call(Model numbers, Model text, int calls) {
        IntStream.range(0, calls).parallel().forEach(call -> {
            Map<String, Object> row = Map.of("title", "silk ".repeat(call % 97), "weight", call % 5);
            (call % 100 == 0 ? text : numbers).score(Collections.nCopies(1 + call % 3, row));
        });
    }

    private static long residentKilobytes() throws IOException {
        return Long.parseLong(
                Files.readString(Path.of("/proc/self/status")).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }
}
