package io.shelfcast;

import static java.nio.charset.StandardCharsets.UTF_8;

import module java.base;

/** Where things lie in the model store. */
final class Store {
    static final String MODEL = "model.onnx";
    static final String GOLDEN = "golden.json";
    static final String CURRENT = "CURRENT";

    private Store() {}

    /** The file meant by a model's folder, a version's folder or the file itself. */
    static Path modelFile(Path path) {
        if (Files.isRegularFile(path)) {
            return path;
        }
        if (Files.exists(path.resolve(CURRENT))) {
            return liveFolder(path).resolve(MODEL);
        }
        if (Files.exists(path.resolve(MODEL))) {
            return path.resolve(MODEL);
        }
        throw new InputException(
                "There is no model at " + path + ". Name a .onnx file or a model's folder, or train one first.");
    }

    static Path liveFolder(Path modelFolder) {
        Path pointer = modelFolder.resolve(CURRENT);
        try {
            String version = new String(Files.readAllBytes(pointer), UTF_8).strip();
            if (!version.matches("\\w[\\w.-]*") || !Files.isDirectory(modelFolder.resolve(version))) {
                throw new ShelfcastException(pointer + " names no version in the store. `shelfcast train` mends it.");
            }
            return modelFolder.resolve(version);
        } catch (IOException error) {
            throw unreadable(pointer, error);
        }
    }

    static ShelfcastException damaged(Object file, String sign, Throwable cause) {
        return new ShelfcastException(
                file + " is damaged: " + sign + ". Copy it again, or use `shelfcast rollback`.", cause);
    }

    static ShelfcastException unreadable(Path file, IOException error) {
        String problem = error instanceof NoSuchFileException ? " does not exist." : " cannot be read (" + error + ").";
        return new ShelfcastException(
                file + problem + " Check that the whole store was copied, and is readable.", error);
    }
}
