package io.shelfcast.spark;

import static org.apache.spark.sql.functions.to_json;

import io.shelfcast.Manifest;
import io.shelfcast.Model;
import io.shelfcast.ShelfcastException;
import module java.base;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/** Scores a Spark table. The driver reads the model, so all rows get one version and executors need no model store. */
public final class SparkScoring {
    private SparkScoring() {}

    /**
     * The id and any location column, if the rows have them, and then the model's outputs.
     *
     * @param model a model's folder in the store, one version's folder, or a {@code .onnx} file
     */
    public static Dataset<Row> score(Dataset<Row> rows, Path model) throws IOException {
        try (InputStream stream = Files.newInputStream(Model.fileAt(model))) {
            return score(rows, stream);
        }
    }

    /** The same, for a {@code .onnx} file from elsewhere, such as Hadoop's {@code FileSystem.open}. */
    public static Dataset<Row> score(Dataset<Row> rows, InputStream model) throws IOException {
        if (rows.getClass().getPackageName().equals("org.apache.spark.sql.connect")) {
            throw new ShelfcastException("Spark Connect cannot broadcast a model to the executors. "
                    + "Submit the job with `--conf spark.api.mode=classic` and no `--remote`.");
        }
        byte[] content = model.readAllBytes();
        Manifest manifest;
        try (Model onDriver = Model.load(new ByteArrayInputStream(content))) {
            manifest = onDriver.manifest();
        }
        Map<String, String> columns = manifest.columnsIn(List.of(rows.columns()));
        Dataset<Row> inputs = rows.select(
                columns.values().stream().map(name -> input(rows, name)).toArray(Column[]::new));

        List<String> header = List.copyOf(columns.keySet());
        int keys = (int) manifest.keys().stream().filter(header::contains).count();
        StructType answers = new StructType();
        for (int key = 0; key < keys; key++) {
            answers = answers.add(header.get(key), inputs.schema().fields()[key].dataType());
        }
        DataType figures = manifest.isByWeek() ? DataTypes.createArrayType(DataTypes.DoubleType) : DataTypes.DoubleType;
        for (String output : manifest.outputs()) {
            answers = answers.add(output, figures);
        }

        Broadcast<ShippedModel> shipped = JavaSparkContext.fromSparkContext(
                        rows.sparkSession().sparkContext())
                .broadcast(new ShippedModel(content));
        MapPartitionsFunction<Row, Row> scoring =
                partition -> new ScoredPartition(shipped.value(), header, keys, partition).answers();
        return inputs.mapPartitions(scoring, Encoders.row(answers));
    }

    private static Column input(Dataset<Row> rows, String name) {
        Column column = rows.col("`" + name.replace("`", "``") + "`");
        DataType type = rows.schema().apply(name).dataType();
        return type instanceof StructType || type instanceof MapType ? to_json(column) : column;
    }
}
