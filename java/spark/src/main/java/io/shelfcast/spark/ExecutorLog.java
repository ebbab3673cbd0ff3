package io.shelfcast.spark;

import io.shelfcast.Model;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.slf4j.LoggerFactory;

/** Hands the library's messages to Spark's log. On an executor, what goes to the JDK's own logger never appears. */
final class ExecutorLog extends Handler {
    /** Held here because the logging system forgets a logger that nothing else refers to. */
    private static final Logger LIBRARY = Logger.getLogger(Model.class.getPackageName());

    static {
        LIBRARY.setUseParentHandlers(false);
        LIBRARY.addHandler(new ExecutorLog());
    }

    private ExecutorLog() {}

    static void info(String message) {
        LIBRARY.info(message);
    }

    @Override
    public void publish(LogRecord record) {
        var spark = LoggerFactory.getLogger(LIBRARY.getName());
        if (record.getLevel() == Level.INFO) {
            spark.info(record.getMessage());
        } else {
            spark.warn(record.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
