package io.shelfcast.benchmarks;

import io.shelfcast.Answer;
import io.shelfcast.Model;
import module java.base;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.ObjectMapper;

/** From a service's maps to typed answers: all the rows in one call, and a different row in each call. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
public class ScoringBenchmark {
    @Param({})
    public String modelPath;

    /** A JSON list of objects, whose series become lists. */
    @Param({})
    public String rowsFile;

    private Model model;
    private List<Map<String, Object>> rows;
    private int next;

    @Setup
    public void load() {
        model = Model.load(Path.of(modelPath));
        rows = new ObjectMapper().readValue(Path.of(rowsFile), new TypeReference<>() {});
    }

    @TearDown
    public void close() {
        model.close();
    }

    @Benchmark
    public List<Answer> batch() {
        return model.score(rows);
    }

    @Benchmark
    public Answer oneRow() {
        next = (next + 1) % rows.size();
        return model.score(rows.get(next));
    }
}
