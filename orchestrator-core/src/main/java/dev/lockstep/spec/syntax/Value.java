package dev.lockstep.spec.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A value of the file, read as the type that its key wants. Reading gives nothing if the key is absent, and also if
 * the value is wrong, which is then reported. So callers fall back on a default and go on to find more problems.
 *
 * @param key its name in messages
 * @param keyNode where its key is, or else where the key is missing
 */
public record Value(String key, Node keyNode, @Nullable Node node, Problems problems) {
    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9][0-9_]{0,40}");
    private static final Pattern JSON_NUMBER = Pattern.compile("-?[0-9]{1,20}(\\.[0-9]{1,30})?([eE][+-]?[0-9]{1,2})?");
    private static final Pattern NULL = Pattern.compile("null|Null|NULL|~");

    public boolean isPresent() {
        return node != null;
    }

    /** Whether nothing follows the key, not even empty quotes. */
    public boolean isBlank() {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && scalar.getValue().isEmpty();
    }

    /** Whether it is what JSON and YAML write for no value. Where text is wanted, it is still read as typed. */
    public boolean isNull() {
        return node instanceof ScalarNode scalar
                && scalar.isPlain()
                && NULL.matcher(scalar.getValue()).matches();
    }

    public boolean isList() {
        return node instanceof SequenceNode;
    }

    public boolean isMap() {
        return node instanceof MappingNode;
    }

    public void report(String message) {
        problems.add((node == null || isBlank() ? keyNode : node).getStartMark(), message);
    }

    public void warn(String message) {
        problems.warn((node == null ? keyNode : node).getStartMark(), message);
    }

    public void reportKey(String message) {
        problems.add(keyNode.getStartMark(), message);
    }

    /** Reports "'key' complaint". */
    public <T> Optional<T> refuse(String complaint) {
        report(Wording.quote(key) + " " + complaint);
        return Optional.empty();
    }

    /** The same value, which messages call by another key. */
    public Value named(String otherKey) {
        return new Value(otherKey, keyNode, node, problems);
    }

    /** A value at the same position in the file, with other text, such as a parameter's. */
    public Value replacedBy(String text) {
        ScalarNode typed = (ScalarNode) requireNonNull(node);
        Node replaced = new ScalarNode(Tag.STR, text, typed.getStartMark(), typed.getEndMark(), typed.getScalarStyle());
        return new Value(key, keyNode, replaced, problems);
    }

    /** The text as it was typed, which may be empty. */
    public Optional<String> anyText() {
        if (node == null) {
            return Optional.empty();
        }
        if (!(node instanceof ScalarNode scalar)) {
            return refuse("needs text here, not " + (isList() ? "a list" : "a map")
                    + "; put text in quotes if it starts with a bracket or holds ': '"
                    + typed(node).map(text -> ": " + Wording.yamlQuote(text)).orElse(""));
        }
        String text = scalar.getValue();
        if (isNull() && !node.equals(keyNode)) {
            warn(Wording.quote(key) + " is the text " + Wording.quote(text)
                    + ", since values stay as typed; quote it if that is meant, or else leave it out");
        }
        if (text.indexOf('\0') >= 0) {
            return refuse("holds a NUL character, which no variable or command can");
        }
        if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
            return refuse("holds half of a surrogate pair, which is not text");
        }
        return text.getBytes(UTF_8).length > Limits.VALUE_BYTES
                ? refuse("has a value over the limit of " + Text.size(Limits.VALUE_BYTES))
                : Optional.of(text);
    }

    /**
     * The source text of a list or map. The end mark of a map without braces is at the next token, so that of its last
     * value is used.
     */
    private Optional<String> typed(Node collection) {
        Node last = collection instanceof MappingNode map
                        && !map.getValue().isEmpty()
                        && map.getValue().get(0).getKeyNode().getStartMark().getIndex()
                                == map.getStartMark().getIndex()
                ? map.getValue().get(map.getValue().size() - 1).getValueNode()
                : collection;
        return problems.excerpt(collection.getStartMark(), last.getEndMark());
    }

    /** Rewrites {@code 1000.0} and {@code 1e3}, which programs that write JSON produce, as {@code 1000}. */
    public Value asNumber() {
        return node instanceof ScalarNode scalar
                        && scalar.isPlain()
                        && JSON_NUMBER.matcher(scalar.getValue()).matches()
                ? replacedBy(
                        new BigDecimal(scalar.getValue()).stripTrailingZeros().toPlainString())
                : this;
    }

    /** As {@link #asNumber}, except that plain digits such as {@code 007} stay as typed. */
    public Value asNumberKeepingZeros() {
        return node instanceof ScalarNode scalar && scalar.getValue().matches("[0-9]+") ? this : asNumber();
    }

    public Optional<String> text() {
        return anyText().flatMap(text -> text.isBlank() ? refuse("has no value") : Optional.of(text));
    }

    /** Reads the text with a parser that throws {@link RefusedException}. */
    public <T> Optional<T> parsed(Function<String, T> parser) {
        Optional<String> text = text();
        try {
            return text.map(parser);
        } catch (RefusedException e) {
            boolean templated = text.orElse("").startsWith("$");
            report(key + ": " + e.getMessage() + (templated ? "; " + Wording.PARAMETER_KEYS : ""));
            return Optional.empty();
        }
    }

    public Optional<Integer> integer(int least, int most) {
        return asNumber().parsed(text -> {
            if (!INTEGER.matcher(text.strip()).matches()) {
                throw new RefusedException(Wording.quote(text) + " is not a whole number");
            }
            BigInteger number = new BigInteger(text.strip().replace("_", ""));
            if (number.compareTo(BigInteger.valueOf(least)) < 0) {
                throw new RefusedException(number + " is too small; the least is " + least);
            }
            if (number.compareTo(BigInteger.valueOf(most)) > 0) {
                throw new RefusedException(String.format(Locale.ROOT, "%,d is over the limit of %,d", number, most));
            }
            return number.intValue();
        });
    }

    public Optional<Duration> duration() {
        return asNumber().parsed(Durations::parse);
    }

    public Optional<Duration> timeout() {
        return duration()
                .flatMap(time -> time.isZero() ? refuse("cannot be 0; leave it out for no limit") : Optional.of(time));
    }

    public Optional<Boolean> flag() {
        return parsed(text -> switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw new RefusedException(Wording.quote(text) + " is not true or false");
        });
    }

    /** One of the constants, by its name in any case. */
    public <E extends Enum<E>> Optional<E> choice(Class<E> type) {
        List<E> constants = List.of(type.getEnumConstants());
        List<String> words =
                Lists.transform(constants, constant -> constant.name().toLowerCase(Locale.ROOT));
        return parsed(text -> {
            int chosen = words.indexOf(text.toLowerCase(Locale.ROOT));
            if (chosen < 0) {
                throw new RefusedException(Wording.quote(text) + " is not " + Wording.either(words));
            }
            return constants.get(chosen);
        });
    }

    public List<Value> list() {
        if (node instanceof SequenceNode sequence) {
            return Lists.transform(sequence.getValue(), this::element);
        }
        if (isPresent()) {
            refuse("must be a list: write [a, b], or start each entry's line with '- '");
        }
        return List.of();
    }

    /** A list, whose brackets may be left out around a single entry. */
    public List<Value> oneOrList() {
        return node instanceof ScalarNode ? List.of(this) : list();
    }

    private Value element(Node element) {
        // YAML folds an entry that is indented too far into the text of the one above.
        if (element instanceof ScalarNode scalar
                && scalar.isPlain()
                && scalar.getEndMark().getLine() > scalar.getStartMark().getLine()
                && scalar.getValue().contains(" - ")) {
            problems.add(scalar.getStartMark(), "wrong indent: the '-' below this entry must line up with its own");
        }
        return new Value(key, element, element, problems);
    }

    /** A map's entries in the order of the file, with {@code <<} merged in. */
    public Map<String, Value> entries() {
        Map<String, Value> entries = new LinkedHashMap<>();
        if (!(node instanceof MappingNode mapping)) {
            if (isPresent() && !isBlank() && !isNull()) {
                refuse("must be a map of 'key: value' entries, with a space after each colon");
            }
            return entries;
        }
        Map<String, Node> own = new HashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            Node at = entry.getKeyNode();
            new Value(key, at, at, problems).anyText().ifPresent(name -> {
                Value value = new Value(name, at, entry.getValueNode(), problems);
                Node first = own.putIfAbsent(name, at);
                if (first != null) {
                    value.reportKey("repeated key " + Wording.quote(name) + ", first on line "
                            + (first.getStartMark().getLine() + 1));
                } else if (at.getTag().equals(Tag.MERGE)) {
                    (value.isList() ? value.list() : List.of(value))
                            .forEach(merged -> merged.entries().forEach(entries::putIfAbsent));
                } else {
                    entries.put(name, value);
                }
            });
        }
        return entries;
    }
}
