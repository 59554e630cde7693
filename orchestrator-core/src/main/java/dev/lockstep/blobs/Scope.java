package dev.lockstep.blobs;

/**
 * A group of blobs. Every key is checked against a pattern when it is made, so none can name a path or an object outside
 * its store.
 */
public sealed interface Scope permits Owner, SetId {
    /** The start of its blobs' keys, without the slash that follows. */
    String key();

    /** Throws {@link IllegalArgumentException} if the text is no key. */
    static Scope parse(String key) {
        return key.contains("/") ? SetId.parse(key) : new Owner(key);
    }
}
