package io.shelfcast.spark;

import io.shelfcast.Manifest;
import io.shelfcast.Model;
import module java.base;

/** A model as a broadcast value. Spark keeps one on each executor, whose tasks share it until Spark lets it go. */
final class ShippedModel implements Serializable {
    private static final long serialVersionUID = 1;
    private static final Cleaner CLEANER = Cleaner.create();

    private final byte[] content;
    private transient Model model;

    ShippedModel(byte[] content) {
        this.content = content;
    }

    /** Open for as long as this object can be reached. */
    synchronized Model model() throws IOException {
        if (model == null) {
            model = Model.load(new ByteArrayInputStream(content));
            CLEANER.register(this, model::close);
            Manifest manifest = model.manifest();
            ExecutorLog.info("Loaded version " + manifest.version() + " of " + manifest.model());
        }
        return model;
    }
}
