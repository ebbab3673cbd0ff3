package io.shelfcast;

/** A job could not be done. The message is one line that says why, and what to do. */
public class ShelfcastException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public ShelfcastException(String message) {
        super(message);
    }

    public ShelfcastException(String message, Throwable cause) {
        super(message, cause);
    }
}
