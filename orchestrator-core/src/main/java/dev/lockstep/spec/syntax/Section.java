package dev.lockstep.spec.syntax;

import com.google.common.collect.Maps;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** A map with fixed keys, such as a phase, and what it inherits for the keys that it does not set. */
public final class Section {
    private final Value whole;
    private final Keys keys;
    private final Map<String, Value> own;
    private final Map<String, Value> inherited;
    private final Set<String> misspelt = new HashSet<>();

    public Section(Value whole, Keys keys) {
        this(whole, keys, Map.of());
    }

    public Section(Value whole, Keys keys, Section defaults) {
        this(whole, keys, Maps.filterKeys(defaults.own, defaults.keys.names()::contains));
    }

    private Section(Value whole, Keys keys, Map<String, Value> inherited) {
        this.whole = whole;
        this.keys = keys;
        this.inherited = inherited;
        this.own = whole.entries();
        own.forEach((key, value) -> {
            if (!keys.names().contains(key) && !(keys == Keys.JOB && (key.startsWith("x-") || key.equals("$schema")))) {
                value.reportKey(keys.explain(key));
                keys.nearest(key).ifPresent(misspelt::add);
            }
        });
    }

    /** The section's own value, or else the one that it inherits. */
    public Value get(String key) {
        return own.containsKey(key) ? own(key) : inherited(key);
    }

    public Value own(String key) {
        return find(own, key);
    }

    Value inherited(String key) {
        return find(inherited, key);
    }

    /** For a key that merges: what is inherited, then the section's own entries. */
    public Map<String, String> merged(String key, Function<Value, Map<String, String>> reader) {
        Map<String, String> merged = new LinkedHashMap<>(reader.apply(inherited(key)));
        merged.putAll(reader.apply(own(key)));
        return Collections.unmodifiableMap(merged);
    }

    /** Reports a missing key, unless its misspelling or the section's whole shape has been reported already. */
    public Value required(String key) {
        Value value = get(key);
        if (!value.isPresent() && !misspelt.contains(key) && (whole.isMap() || whole.isBlank() || whole.isNull())) {
            whole.report(keys.owner() + " needs '" + key + "'");
        }
        return value;
    }

    private Value find(Map<String, Value> values, String key) {
        return values.getOrDefault(key, new Value(key, whole.keyNode(), null, whole.problems()));
    }
}
