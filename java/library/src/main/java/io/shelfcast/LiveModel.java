package io.shelfcast;

import module java.base;
import java.lang.System.Logger.Level;

/**
 * A model that follows the store's {@code CURRENT}. A new version is loaded and checked against its golden.json beside
 * the old one, which goes on answering. The old one stays if the new one is damaged, is for another task, or needs a
 * column that this service does not send.
 */
public final class LiveModel extends Scorer {
    private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(10);

    private final Path modelFolder;
    private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("shelfcast-live-model").daemon().factory());
    private volatile Model model;
    private volatile String problem;
    /** The columns of one recent call. Copying every call's would slow them all. */
    private volatile List<String> sentColumns;

    private volatile boolean sampleIsDue = true;
    private Path versionFolder;
    private List<Object> lastAttempt;

    private LiveModel(Path modelFolder) {
        this.modelFolder = modelFolder;
        versionFolder = Store.liveFolder(modelFolder);
        model = Model.loadVerified(versionFolder);
    }

    /** Follows a model's folder in the store, looking every ten seconds. */
    public static LiveModel follow(Path modelFolder) {
        return follow(modelFolder, DEFAULT_INTERVAL);
    }

    /** Follows a model's folder in the store. Fails if the version that is live now cannot be used. */
    public static LiveModel follow(Path modelFolder, Duration interval) {
        if (interval.toMillis() <= 0) {
            throw new IllegalArgumentException("The interval must be a millisecond or more, not " + interval + ".");
        }
        if (!Files.exists(modelFolder.resolve(Store.CURRENT))) {
            throw new InputException(modelFolder + " has no live version. Give a trained model's folder in the store.");
        }
        LiveModel live = new LiveModel(modelFolder);
        live.watcher.scheduleWithFixedDelay(
                live::refresh, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
        return live;
    }

    /** The manifest of the version that answers now. */
    @Override
    public Manifest manifest() {
        return model.manifest();
    }

    /** Why the version in {@code CURRENT} is not the one that answers, if it is not: one for a health check. */
    public Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** Looks at {@code CURRENT} now. A version that cannot be used is logged and shown by {@link #problem}. */
    public synchronized void refresh() {
        if (watcher.isShutdown()) {
            return;
        }
        List<Object> refusedBefore = lastAttempt;
        lastAttempt = null;
        try {
            Path named = Store.liveFolder(modelFolder);
            if (named.equals(versionFolder)) {
                problem = null;
            } else {
                tryVersion(named, refusedBefore);
            }
        } catch (ShelfcastException refusal) {
            refuse(refusal.getMessage());
        } catch (RuntimeException | OutOfMemoryError failure) { // either would end the watching for good
            refuse(failure + ".");
        }
        sampleIsDue = true;
    }

    @Override
    public synchronized void close() {
        watcher.shutdown();
        model.close();
    }

    @Override
    Graph lease(Collection<String> columns) {
        if (sampleIsDue) {
            sampleIsDue = false;
            sentColumns = new ArrayList<>(columns);
        }
        while (true) {
            Model seen = model;
            Graph graph = seen.tryLease();
            if (graph != null) {
                return graph;
            }
            if (seen == model) { // closed for good, and not by a swap
                return seen.lease(columns);
            }
        }
    }

    /** A refused version is loaded again only when something has changed, such as a copy that has since ended. */
    private void tryVersion(Path named, List<Object> refusedBefore) {
        File onnx = named.resolve(Store.MODEL).toFile();
        File golden = named.resolve(Store.GOLDEN).toFile();
        lastAttempt = List.of(named, stamp(onnx), stamp(golden), Optional.ofNullable(sentColumns));
        if (lastAttempt.equals(refusedBefore)) {
            return;
        }
        Model next = Model.loadVerified(named);
        Model unused = next;
        try {
            requireFit(next.manifest());
            unused = model;
            model = next;
        } finally {
            unused.close();
        }
        versionFolder = named;
        problem = null;
        System.getLogger(LiveModel.class.getPackageName()).log(Level.INFO, named + " is now live.");
    }

    private void requireFit(Manifest next) {
        if (next.task() != manifest().task()) {
            throw new ShelfcastException(
                    "Version " + next.version() + " is for another task. Restart the service to use it.");
        }
        List<String> sent = sentColumns;
        for (String column : next.requiredColumns()) {
            if (sent != null
                    && !manifest().requiredColumns().contains(column)
                    && Names.match(column, sent, next.columns()) == null) {
                throw new ShelfcastException("Version " + next.version() + " needs the column \"" + column
                        + "\", which this service does not send. Send it, or add it to `ignore` and train again.");
            }
        }
    }

    private void refuse(String reason) {
        if (!reason.equals(problem)) {
            Trouble.warn(reason + " Version " + manifest().version() + " goes on answering.");
        }
        problem = reason;
    }

    private static List<Object> stamp(File file) {
        return List.of(file.length(), file.lastModified(), file.canRead());
    }
}
