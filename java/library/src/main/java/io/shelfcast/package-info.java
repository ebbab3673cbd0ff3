/**
 * Scores Shelfcast models, with the answers that Python gives. Start at {@link io.shelfcast.Model} for one version,
 * or at {@link io.shelfcast.LiveModel} to follow the model store.
 */
package io.shelfcast;
