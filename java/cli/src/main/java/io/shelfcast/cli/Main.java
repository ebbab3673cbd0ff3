package io.shelfcast.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.shelfcast.InputException;
import io.shelfcast.Manifest;
import io.shelfcast.Model;
import io.shelfcast.NativeRuntime;
import io.shelfcast.ShelfcastException;
import module java.base;
import java.util.logging.LogManager;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The command line. Exit status: 0 done, 1 failed, 2 wrong usage or input. */
@Command(
        name = "shelfcast-cli",
        description = "Scores Shelfcast models, with no Python on the host.",
        subcommands = ScoreCommand.class)
public final class Main {
    static final String MODEL_PATH = "A model's folder in the store, one version's folder, or a .onnx file.";

    /** Held here because the logging system forgets a logger that nothing else refers to. */
    private static final Logger WARNINGS = Logger.getLogger(Model.class.getPackageName());

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this message and exit.")
    boolean help;

    private Main() {}

    public static void main(String[] arguments) {
        // Unpacking the native library takes as long as reading the arguments, so do both at once.
        CompletableFuture<Void> runtime = CompletableFuture.runAsync(NativeRuntime::environment);
        System.setErr(new PrintStream(System.err, true, UTF_8));
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC)); // database sessions take the JVM's zone
        int status = run(arguments);
        runtime.exceptionally(_ -> null).join(); // an exit halfway would leave its files behind
        System.exit(status);
    }

    /** Runs one command, and gives its exit status. */
    public static int run(String... arguments) {
        showWarnings();
        return new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, _) -> fail(usageProblem(error), 2))
                .setExecutionExceptionHandler((error, _, _) -> explain(error))
                .execute(arguments);
    }

    @Command(description = "Check that a model gives the answers that it gave when it was trained.")
    void verify(@Parameters(paramLabel = "MODEL_PATH", description = MODEL_PATH) Path path) {
        try (Model model = Model.loadVerified(path)) {
            Manifest manifest = model.manifest();
            System.out.println(manifest.model() + " " + manifest.version() + " gives the answers in its golden.json.");
        }
    }

    /** Arguments that were not understood are not repeated: one may be a URL with a password. */
    private static String usageProblem(CommandLine.ParameterException error) {
        String problem = error.getMessage().replaceFirst("^Error: ", "").replaceAll("jdbc:[^\\s']*", "jdbc:...");
        return problem + ". See `" + error.getCommandLine().getCommandSpec().qualifiedName() + " --help`.";
    }

    private static int explain(Exception error) throws Exception {
        return switch (error) {
            case InputException _ -> fail(error.getMessage(), 2);
            case ShelfcastException _ -> fail(error.getMessage(), 1);
            case UncheckedIOException wrapped -> explain(wrapped.getCause());
            case IOException failure ->
                fail("The input could not be read: " + reason(failure) + ". Mend that and run again.", 1);
            default -> throw error;
        };
    }

    /** For some failures Java's message is only the path, and the cause is in the type. */
    static String reason(IOException error) {
        return switch (error) {
            case AccessDeniedException _ -> "Permission denied";
            case NoSuchFileException _ -> "No such file or directory";
            default -> error.getMessage();
        };
    }

    private static int fail(String message, int status) {
        System.err.println("Error: " + message.replaceAll("\\s*\\R\\s*", " "));
        return status;
    }

    /** Ours as plain lines, and no driver's: those repeat the URL, password and all. */
    private static void showWarnings() {
        LogManager.getLogManager().reset();
        WARNINGS.setFilter(warning -> {
            System.err.println(warning.getMessage());
            return false;
        });
    }
}
