package io.shelfcast;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import module java.base;

/** Loads ONNX Runtime so that it sends nothing, and leaves nothing behind. */
public final class NativeRuntime {
    private static OrtEnvironment environment;

    private NativeRuntime() {}

    /** A service that also uses ONNX Runtime itself calls this in place of {@code OrtEnvironment.getEnvironment}. */
    public static synchronized OrtEnvironment environment() {
        if (environment == null) {
            forbidTelemetry();
            environment = load();
            Runtime.getRuntime().addShutdownHook(new Thread(NativeRuntime::emptyItsFolder));
        }
        return environment;
    }

    /** It reports to Microsoft as it starts, unless the process has this variable. Only the C library can set one. */
    @SuppressWarnings("restricted")
    private static void forbidTelemetry() {
        Linker linker = Linker.nativeLinker();
        var c = linker.defaultLookup();
        MemorySegment setenv = c.find("setenv").orElseGet(() -> c.findOrThrow("_putenv_s")); // which ignores the 1
        var call = linker.downcallHandle(setenv, FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT));
        try (Arena arena = Arena.ofConfined()) {
            if ((int) call.invokeExact(arena.allocateFrom("ORT_DISABLE_TELEMETRY"), arena.allocateFrom("1"), 1) != 0) {
                throw new OutOfMemoryError("no room for an environment variable");
            }
        } catch (Throwable failure) {
            throw new ShelfcastException("ONNX Runtime's telemetry could not be turned off: " + failure, failure);
        }
    }

    private static OrtEnvironment load() {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        String remedy = "Name a folder that it can write and run in with `java -Djava.io.tmpdir=FOLDER`.";
        if (!Files.isDirectory(temporary) || !Files.isWritable(temporary)) {
            throw new ShelfcastException("ONNX Runtime cannot be unpacked into " + temporary + ". " + remedy);
        }
        try {
            OrtEnvironment loaded = OrtEnvironment.getEnvironment();
            loaded.setTelemetry(false); // for Windows' own tracing, which does not read the variable
            return loaded;
        } catch (LinkageError | OrtException failure) {
            throw new ShelfcastException(
                    "ONNX Runtime does not run on this machine, or not from " + temporary + " (" + failure + "). "
                            + remedy,
                    failure);
        }
    }

    /** It deletes its folder on exit before the files in it, which fails. Shutdown hooks run earlier. */
    private static void emptyItsFolder() {
        try {
            Field folder = Class.forName("ai.onnxruntime.OnnxRuntime").getDeclaredField("tempDirectory");
            folder.setAccessible(true);
            Arrays.stream(((Path) folder.get(null)).toFile().listFiles()).forEach(File::delete);
        } catch (ReflectiveOperationException | RuntimeException _) {
            // Under a release that keeps its folder elsewhere, an empty folder stays behind.
        }
    }
}
