package io.shelfcast;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import module java.base;

/** A loaded ONNX file. It counts its holders, and the last one to close it frees the native memory. */
final class Graph implements AutoCloseable {
    private final OrtSession session;
    private final Manifest manifest;
    private final Columns columns;
    private final Deque<Batch> idle = new ConcurrentLinkedDeque<>();
    private final AtomicInteger holders = new AtomicInteger(1);

    private Graph(OrtSession session, Manifest manifest) {
        this.session = session;
        this.manifest = manifest;
        columns = new Columns(manifest);
    }

    static Graph open(byte[] content, String origin) {
        OrtEnvironment runtime = NativeRuntime.environment();
        try (var options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1); // batches side by side are faster than threads within one
            options.setCPUArenaAllocator(false); // threads would queue for its one lock, and it never shrinks
            options.setMemoryPatternOptimization(false); // it keeps a plan for each length of text that it has seen
            options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL); // failures arrive as exceptions
            OrtSession session = runtime.createSession(content, options);
            try {
                return new Graph(session, Manifest.read(session.getMetadata().getCustomMetadata(), origin));
            } catch (OrtException | RuntimeException refused) {
                session.close();
                throw refused;
            }
        } catch (OrtException error) {
            throw new InputException(origin + " is damaged, or is no ONNX file. Copy it again, or train anew.", error);
        }
    }

    Manifest manifest() {
        return manifest;
    }

    Columns columns() {
        return columns;
    }

    /** An empty batch for the calling thread alone, until it gives it back. */
    Batch borrowBatch() {
        Batch batch = idle.poll();
        return batch == null ? new Batch(session, manifest, columns) : batch;
    }

    void giveBack(Batch batch) {
        batch.clear();
        idle.push(batch);
    }

    boolean tryHold() {
        return holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    @Override
    public void close() {
        if (holders.decrementAndGet() == 0) {
            idle.forEach(Batch::close);
            idle.clear();
            try {
                session.close();
            } catch (OrtException error) {
                throw new ShelfcastException("ONNX Runtime could not close the model: " + error.getMessage(), error);
            }
        }
    }
}
