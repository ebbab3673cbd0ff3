package io.shelfcast;

/** The caller's rows or path are wrong: a 400 in a service, and exit status 2 on the command line. */
public final class InputException extends ShelfcastException {
    private static final long serialVersionUID = 1;

    public InputException(String message) {
        super(message);
    }

    InputException(String message, Throwable cause) {
        super(message, cause);
    }
}
