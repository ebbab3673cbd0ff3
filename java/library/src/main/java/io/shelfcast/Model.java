package io.shelfcast;

import module java.base;

/** One version of a model. Load it once, share it between threads, and close it at the end. */
public final class Model extends Scorer {
    private final Graph graph;
    private final AtomicBoolean closed = new AtomicBoolean();

    private Model(byte[] content, String origin) {
        graph = Graph.open(content, origin);
    }

    /** Opens a model's folder in the store (its live version), one version's folder, or a {@code .onnx} file. */
    public static Model load(Path path) {
        Path file = Store.modelFile(path);
        try {
            return new Model(Files.readAllBytes(file), file.toString());
        } catch (IOException error) {
            throw Store.unreadable(file, error);
        }
    }

    /** Reads a {@code .onnx} file to its end, and leaves the stream open. */
    public static Model load(InputStream stream) throws IOException {
        return new Model(stream.readAllBytes(), "The stream");
    }

    /** As {@link #load(Path)}, and refuses a model that does not give the answers in the golden.json beside it. */
    public static Model loadVerified(Path path) {
        Path file = Store.modelFile(path);
        Model model = load(file);
        try {
            Golden.verify(model, file);
            return model;
        } catch (RuntimeException failure) {
            model.close();
            throw failure;
        }
    }

    /** The {@code .onnx} file that {@link #load(Path)} would open now. */
    public static Path fileAt(Path path) {
        return Store.modelFile(path);
    }

    @Override
    public Manifest manifest() {
        return graph.manifest();
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            graph.close();
        }
    }

    @Override
    Graph lease(Collection<String> columns) {
        Graph leased = tryLease();
        if (leased == null) {
            throw new IllegalStateException("The model \"" + manifest().model() + "\" is closed.");
        }
        return leased;
    }

    /** Null once the model is closed. */
    Graph tryLease() {
        return !closed.get() && graph.tryHold() ? graph : null;
    }
}
