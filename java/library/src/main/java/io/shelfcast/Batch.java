package io.shelfcast;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import io.shelfcast.Manifest.Input;
import io.shelfcast.Rows.Row;
import module java.base;

/** Rows packed into tensors for one run of the graph. One thread fills, runs and clears it, again and again. */
final class Batch implements AutoCloseable {
    /** Batches that stay in the processor's cache are the fastest, and long texts must not add up. */
    private static final int FULL_TEXT_BYTES = 48_000;

    private static final int FULL_SERIES_ROWS = 256;

    private static final Picture NO_PHOTO = new Picture(1, 1, new byte[3]);

    /** An input, the position of its column in a row's cells, and its memory. */
    private record Feed(Input input, int cell, Tensor tensor) {}

    private final OrtSession session;
    private final Manifest manifest;
    private final List<Feed> feeds = new ArrayList<>();
    private final Tensor photoFlags = new Tensor(OnnxJavaType.BOOL);
    private final List<Tensor> outputs = new ArrayList<>();
    private final Map<String, OnnxTensor> namedInputs = new HashMap<>();
    private final Map<String, OnnxTensor> namedOutputs = new HashMap<>();
    private final List<Object[]> keys = new ArrayList<>();
    private final int keyColumns;
    private final int figures;
    private Picture photo = NO_PHOTO;
    private int textBytes;

    Batch(OrtSession session, Manifest manifest, Columns columns) {
        this.session = session;
        this.manifest = manifest;
        keyColumns = manifest.keys().size();
        figures = manifest.isByWeek() ? manifest.weeks().orElseThrow() : 1;
        for (Input input : manifest.inputs()) {
            OnnxJavaType type = switch (input.kind()) {
                case NUMBER, DATE, SERIES -> OnnxJavaType.DOUBLE;
                case CATEGORY, TEXT, PHOTO -> OnnxJavaType.UINT8;
            };
            feeds.add(new Feed(input, columns.positionOf(input.column()), new Tensor(type)));
        }
        manifest.outputs().forEach(output -> outputs.add(new Tensor(OnnxJavaType.DOUBLE)));
    }

    /**
     * Appends a row, whose JSON cells are already objects. A row with a picture must be the only one: a run takes one
     * size of photo, and photos gain nothing from sharing it.
     */
    void add(Row row, Picture picture) {
        Object[] cells = row.cells();
        photo = picture == null ? NO_PHOTO : picture;
        for (Feed feed : feeds) {
            Object value = JsonKeys.lookUp(cells[feed.cell], feed.input.key());
            try {
                append(feed, value);
            } catch (BadValue problem) {
                throw problem.at(feed.input.column(), row.number(), value);
            }
        }
        keys.add(Arrays.copyOf(cells, keyColumns));
    }

    boolean isFull() {
        return photo != NO_PHOTO
                || textBytes >= FULL_TEXT_BYTES
                || manifest.isByWeek() && keys.size() >= FULL_SERIES_ROWS;
    }

    /** Answers the rows added so far into the places before {@code end}, and empties the batch. */
    void answerInto(Answer[] answers, int end) {
        int rows = keys.size();
        if (rows == 0) {
            return;
        }
        run(rows);
        for (int row = 0; row < rows; row++) {
            double[] values = new double[outputs.size() * figures];
            for (int i = 0; i < values.length; i++) {
                values[i] = outputs.get(i / figures).doubleAt(row * figures + i % figures);
            }
            answers[end - rows + row] = new Answer(manifest, keys.get(row), values);
        }
        clear();
    }

    void clear() {
        for (Feed feed : feeds) {
            feed.tensor.clear();
        }
        photoFlags.clear();
        keys.clear();
        photo = NO_PHOTO;
        textBytes = 0;
    }

    @Override
    public void close() {
        feeds.forEach(feed -> feed.tensor.close());
        outputs.forEach(Tensor::close);
        photoFlags.close();
    }

    private void append(Feed feed, Object value) {
        switch (feed.input.kind()) {
            case NUMBER -> feed.tensor.roomFor(Double.BYTES).putDouble(Values.number(value));
            case DATE -> {
                double days = Dates.days(value);
                boolean today = Double.isNaN(days) && feed.input.todayIfMissing();
                feed.tensor
                        .roomFor(Double.BYTES)
                        .putDouble(today ? LocalDate.now(ZoneOffset.UTC).toEpochDay() : days);
            }
            case CATEGORY, TEXT -> {
                byte[] text = (feed.input.numeric() ? Values.numericText(value) : Values.text(value)).getBytes(UTF_8);
                feed.tensor.roomFor(text.length + 1).put(text).put((byte) 0);
                textBytes += text.length;
            }
            case SERIES -> {
                for (double week : Series.padded(value, feed.input.width(), feed.input.ahead())) {
                    feed.tensor.roomFor(Double.BYTES).putDouble(week);
                }
            }
            case PHOTO -> {
                feed.tensor.roomFor(photo.rgb().length).put(photo.rgb());
                photoFlags.roomFor(1).put((byte) (photo == NO_PHOTO ? 0 : 1));
            }
        }
    }

    private void run(int rows) {
        try {
            for (Feed feed : feeds) {
                if (feed.input.flag().isPresent()) {
                    namedInputs.put(feed.input.name(), feed.tensor.shaped(rows, photo.height(), photo.width(), 3));
                    namedInputs.put(feed.input.flag().get(), photoFlags.flat());
                } else if (feed.input.kind() == Manifest.Kind.SERIES) {
                    namedInputs.put(feed.input.name(), feed.tensor.shaped(rows, feed.input.width()));
                } else {
                    namedInputs.put(feed.input.name(), feed.tensor.flat());
                }
            }
            long[] shape = manifest.isByWeek() ? new long[] {rows, figures} : new long[] {rows};
            for (int i = 0; i < outputs.size(); i++) {
                outputs.get(i).roomFor(rows * figures * Double.BYTES);
                namedOutputs.put(manifest.outputs().get(i), outputs.get(i).shaped(shape));
            }
            session.run(namedInputs, Set.of(), namedOutputs).close();
        } catch (OrtException error) {
            throw new ShelfcastException(
                    "ONNX Runtime could not run the model \"" + manifest.model() + "\": "
                            + error.getMessage().replaceAll("\\s+", " "),
                    error);
        }
    }
}
