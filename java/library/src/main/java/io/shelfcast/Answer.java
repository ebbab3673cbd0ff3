package io.shelfcast;

import module java.base;

/** What a model says about one product. Asking for an output that its task lacks is an IllegalArgumentException. */
public final class Answer {
    private final Manifest manifest;
    private final Object id;
    private final double[] values;

    Answer(Manifest manifest, Object id, double[] values) {
        this.manifest = manifest;
        this.id = id;
        this.values = values;
    }

    /** The row's id as text, or null if it has none. */
    public String id() {
        return id == null ? null : Values.spelling(id);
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
        int position = manifest.outputs().indexOf(output);
        if (position < 0) {
            throw new IllegalArgumentException("The model \"" + manifest.model() + "\" has no output \"" + output
                    + "\". It has " + String.join(", ", manifest.outputs()) + ".");
        }
        return values[position];
    }

    /** The outputs in order, with null in place of NaN, ready to be written as JSON. */
    public Map<String, Double> toMap() {
        List<String> outputs = manifest.outputs();
        Map<String, Double> named = new LinkedHashMap<>();
        for (int i = 0; i < values.length; i++) {
            named.put(outputs.get(i), Double.isNaN(values[i]) ? null : values[i]);
        }
        return named;
    }

    @Override
    public String toString() {
        return (id == null ? "" : id() + " ") + toMap();
    }

    private OptionalDouble givenABuy(String output) {
        double value = get(output);
        return Double.isNaN(value) ? OptionalDouble.empty() : OptionalDouble.of(value);
    }
}
