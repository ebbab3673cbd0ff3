package io.shelfcast;

import module java.base;

/** An object in a stored JSON document. A field that is absent or mistyped is an IllegalArgumentException. */
record Fields(Map<?, ?> values) {
    static Fields of(Object value) {
        return new Fields(typed(value, Map.class));
    }

    void requireFormat(int newest, String origin) {
        Number format = get("format", Number.class);
        if (format.doubleValue() < 1 || format.doubleValue() > newest) {
            throw new InputException(origin + " has format version " + format + ", and this release reads up to "
                    + newest + ". Upgrade Shelfcast.");
        }
    }

    <T> T get(String name, Class<T> type) {
        return find(name, type).orElseThrow(() -> new IllegalArgumentException("no field " + name));
    }

    <T> Optional<T> find(String name, Class<T> type) {
        return Optional.ofNullable(values.get(name)).map(value -> typed(value, type));
    }

    boolean isTrue(String name) {
        return find(name, Boolean.class).orElse(false);
    }

    List<String> texts(String name) {
        return items(name).stream().map(item -> typed(item, String.class)).toList();
    }

    List<Fields> objects(String name) {
        return items(name).stream().map(Fields::of).toList();
    }

    private List<?> items(String name) {
        return values.get(name) == null ? List.of() : get(name, List.class);
    }

    private static <T> T typed(Object value, Class<T> type) {
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException("expected a " + type.getSimpleName());
        }
        return type.cast(value);
    }
}
