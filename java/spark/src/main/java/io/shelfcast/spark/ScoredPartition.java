package io.shelfcast.spark;

import io.shelfcast.Answer;
import io.shelfcast.InputException;
import io.shelfcast.Model;
import io.shelfcast.Rows;
import module java.base;
import java.sql.Timestamp;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import scala.jdk.javaapi.CollectionConverters;

/** One partition's answers, scored a page at a time. Each follows its row's keys, which are the first columns. */
final class ScoredPartition implements Iterator<Row> {
    private final ShippedModel shipped;
    private final Model model;
    private final List<String> header;
    private final int keyColumns;
    private final Iterator<Row> partition;
    private final List<Row> paged = new ArrayList<>();
    private long rowsRead;
    private List<Answer> answers = List.of();
    private int given;

    ScoredPartition(ShippedModel shipped, List<String> header, int keyColumns, Iterator<Row> partition)
            throws IOException {
        this.shipped = shipped;
        this.header = header;
        this.keyColumns = keyColumns;
        this.partition = partition;
        model = shipped.model();
    }

    @Override
    public boolean hasNext() {
        return given < answers.size() || partition.hasNext();
    }

    @Override
    public Row next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        if (given == answers.size()) {
            scoreNextPage();
        }
        List<Object> cells = new ArrayList<>();
        for (int key = 0; key < keyColumns; key++) {
            cells.add(paged.get(given).get(key));
        }
        Answer answer = answers.get(given++);
        if (model.manifest().isByWeek()) {
            answer.toMapByWeek().values().forEach(weeks -> cells.add(CollectionConverters.asScala(weeks)));
        } else {
            cells.addAll(answer.toMap().values());
        }
        return RowFactory.create(cells.toArray());
    }

    private void scoreNextPage() {
        paged.clear();
        given = 0;
        Rows page = Rows.nextPage(header, () -> partition.hasNext() ? read(partition.next()) : null, Path.of(""));
        try {
            answers = model.score(page);
        } catch (InputException wrong) {
            throw new InputException("partition " + TaskContext.getPartitionId() + ": " + wrong.getMessage());
        } finally {
            Reference.reachabilityFence(shipped);
        }
    }

    private Rows.Row read(Row row) {
        paged.add(row);
        Object[] cells = new Object[row.size()];
        for (int i = 0; i < cells.length; i++) {
            boolean isList = !row.isNullAt(i) && row.schema().fields()[i].dataType() instanceof ArrayType;
            // Spark's Timestamp is an instant, and not a time as written.
            cells[i] = isList ? row.getList(i) : row.get(i) instanceof Timestamp time ? time.toInstant() : row.get(i);
        }
        return new Rows.Row(++rowsRead, cells);
    }
}
