package io.shelfcast.spark;

import io.shelfcast.Answer;
import io.shelfcast.InputException;
import io.shelfcast.Rows;
import module java.base;
import java.sql.Timestamp;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** One partition's answers, scored a page at a time. Each follows its row's keys, which are the first columns. */
record ScoredPartition(ShippedModel shipped, List<String> header, int keys, Iterator<Row> partition) {
    Iterator<Row> answers() {
        AtomicLong rowsRead = new AtomicLong();
        Rows.Reader<RuntimeException> reader =
                () -> partition.hasNext() ? new Rows.Row(rowsRead.incrementAndGet(), cells(partition.next())) : null;
        return Stream.generate(() -> Rows.nextPage(header, reader, Path.of("")))
                .takeWhile(page -> !page.isEmpty())
                .flatMap(this::score)
                .iterator();
    }

    private Stream<Row> score(Rows page) {
        try {
            List<Answer> answers = shipped.model().score(page);
            return IntStream.range(0, answers.size())
                    .mapToObj(i -> row(page.rows().get(i).cells(), answers.get(i)));
        } catch (InputException wrong) {
            throw new InputException("partition " + TaskContext.getPartitionId() + ": " + wrong.getMessage());
        } finally {
            Reference.reachabilityFence(shipped);
        }
    }

    private Object[] cells(Row row) {
        Object[] cells = new Object[row.size()];
        Arrays.setAll(cells, i -> switch (row.get(i)) {
            case Seq<?> items when i >= keys -> CollectionConverters.asJava(items);
            case Timestamp time when i >= keys -> time.toInstant(); // Spark's is an instant, not a time as written
            case null, default -> row.get(i);
        });
        return cells;
    }

    private Row row(Object[] cells, Answer answer) {
        Stream<?> outputs = shipped.model().manifest().isByWeek()
                ? answer.toMapByWeek().values().stream().map(CollectionConverters::asScala)
                : answer.toMap().values().stream();
        return RowFactory.create(
                Stream.concat(Arrays.stream(cells, 0, keys), outputs).toArray());
    }
}
