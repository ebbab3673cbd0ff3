package io.shelfcast.spark;

import io.shelfcast.Model;
import module java.base;
import java.util.logging.Logger;
import org.slf4j.LoggerFactory;

/** A model as a broadcast value. Spark keeps one on each executor, whose tasks share it until Spark lets it go. */
final class ShippedModel implements Serializable {
    private static final long serialVersionUID = 1;
    private static final Cleaner CLEANER = Cleaner.create();
    /** Held here because the logging system forgets a logger that nothing else refers to. */
    private static final Logger LIBRARY = Logger.getLogger(Model.class.getPackageName());

    private final byte[] content;
    private transient Model model;

    ShippedModel(byte[] content) {
        this.content = content;
    }

    /** Open for as long as this object can be reached. */
    synchronized Model model() {
        if (model == null) {
            var spark = LoggerFactory.getLogger(LIBRARY.getName());
            LIBRARY.setFilter(
                    warning -> { // on an executor, what goes to the JDK's own logger never appears
                        spark.warn(warning.getMessage());
                        return false;
                    });
            try {
                model = Model.load(new ByteArrayInputStream(content));
            } catch (IOException impossible) {
                throw new UncheckedIOException(impossible);
            }
            CLEANER.register(this, model::close);
            var manifest = model.manifest();
            spark.info("Loaded version {} of {}", manifest.version(), manifest.model());
        }
        return model;
    }
}
