package io.shelfcast;

import module java.base;

/**
 * What a model says about one product. A weekly forecast is read with {@link #byWeek}, and the others with a method for
 * each output. Asking for an output that the task lacks is an IllegalArgumentException.
 */
public final class Answer {
    private final Manifest manifest;
    private final Object[] keys;
    private final double[] values;

    Answer(Manifest manifest, Object[] keys, double[] values) {
        this.manifest = manifest;
        this.keys = keys;
        this.values = values;
    }

    /** The row's id as text, or null if it has none. */
    public String id() {
        return key(manifest.id());
    }

    /** The row's value for one of {@link Manifest#keys} as text, or null if it has none. */
    public String key(String column) {
        Object key = keys[position(column, manifest.keys(), "key")];
        return key == null ? null : Values.spelling(key);
    }

    /** The version of the model that answered. */
    public String version() {
        return manifest.version();
    }

    /** The typical price, the typical demand in units, or the most likely rating. */
    public double prediction() {
        return get("prediction");
    }

    /** The mean: the only answer that adds up over products. */
    public double expected() {
        return get("expected");
    }

    /** The lower end of an 80% range of price or demand. */
    public double low() {
        return get("low");
    }

    /** The upper end of an 80% range of price or demand. */
    public double high() {
        return get("high");
    }

    /** The chance that demand is below the bottom quartile of past launches. */
    public double pFlop() {
        return get("p_flop");
    }

    /** The chance that demand is above the top quartile of past launches. */
    public double pHit() {
        return get("p_hit");
    }

    /** The units that meet demand at the service level, for {@link Manifest#weeks} only. */
    public double recommendedBuy() {
        return get("recommended_buy");
    }

    /** The share of the buy that will sell. Empty if the row gave no buy. */
    public OptionalDouble sellThrough() {
        return givenABuy("sell_through");
    }

    /** The chance that the buy sells out. Empty if the row gave no buy. */
    public OptionalDouble pSellOut() {
        return givenABuy("p_sell_out");
    }

    /** The chance of this rating. */
    public double pRating(int stars) {
        return get("p_" + stars);
    }

    /** Any of {@link Manifest#outputs}; NaN where the row has no such answer. */
    public double get(String output) {
        if (manifest.isByWeek()) {
            throw new IllegalArgumentException("A weekly forecast has a figure for each week. Call byWeek.");
        }
        return values[position(output, manifest.outputs(), "output")];
    }

    /** Any of a weekly forecast's outputs, with the first forecast week first. For another task it has one figure. */
    public double[] byWeek(String output) {
        int weeks = values.length / manifest.outputs().size();
        int start = weeks * position(output, manifest.outputs(), "output");
        return Arrays.copyOfRange(values, start, start + weeks);
    }

    /** The outputs in order, with null in place of NaN, ready to be written as JSON. */
    public Map<String, Double> toMap() {
        return named(output -> orNull(get(output)));
    }

    /** The same for a weekly forecast. */
    public Map<String, List<Double>> toMapByWeek() {
        return named(
                output -> Arrays.stream(byWeek(output)).mapToObj(Answer::orNull).toList());
    }

    @Override
    public String toString() {
        return (id() == null ? "" : id() + " ") + (manifest.isByWeek() ? toMapByWeek() : toMap());
    }

    private <V> Map<String, V> named(Function<String, V> valueOf) {
        Map<String, V> named = new LinkedHashMap<>();
        manifest.outputs().forEach(output -> named.put(output, valueOf.apply(output)));
        return named;
    }

    private int position(String name, List<String> names, String kind) {
        int position = names.indexOf(name);
        if (position < 0) {
            throw new IllegalArgumentException("The model \"%s\" has no %s \"%s\". It has %s."
                    .formatted(manifest.model(), kind, name, String.join(", ", names)));
        }
        return position;
    }

    private static Double orNull(double value) {
        return Double.isNaN(value) ? null : value;
    }

    private OptionalDouble givenABuy(String output) {
        double value = get(output);
        return Double.isNaN(value) ? OptionalDouble.empty() : OptionalDouble.of(value);
    }
}
