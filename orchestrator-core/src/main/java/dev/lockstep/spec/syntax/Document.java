package dev.lockstep.spec.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParseException;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.reader.UnicodeReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** A job file as a tree of YAML nodes that is safe to walk: finite, and within the size limit with aliases expanded. */
public final class Document {
    public static final String TOO_LARGE = "the job file is over the limit of " + Text.size(Limits.JOB_FILE_BYTES);

    private static final Pattern MAYBE_JSON = Pattern.compile("\\s*+[{/]");
    private static final Pattern JSON_START = Pattern.compile("\\s*+\\{\\s*+\"");

    private final Problems problems;
    private final IdentityHashMap<Node, Long> anchoredSizes = new IdentityHashMap<>();

    private String text = "";

    public Document(Problems problems) {
        this.problems = problems;
    }

    public Node read(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(Limits.JOB_FILE_BYTES + 1);
        if (bytes.length > Limits.JOB_FILE_BYTES) {
            throw problems.fatal(1, 1, TOO_LARGE);
        }
        text = decode(bytes);
        Node root = MAYBE_JSON.matcher(text).lookingAt() ? composeJsonOrYaml(text) : composeYaml(text);
        if (root == null) {
            throw problems.fatal(1, 1, "the job file is empty; it needs 'phases'");
        }
        expandedSize(root);
        return root;
    }

    /** What was read. */
    public String text() {
        return text;
    }

    private String decode(byte[] bytes) throws IOException {
        StringWriter text = new StringWriter();
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
            reader.transferTo(text);
        } catch (CharacterCodingException e) {
            String damaged = new String(bytes, UTF_8);
            throw fatalAt(damaged, damaged.indexOf('\uFFFD'), "this is not UTF-8 text; save the file as UTF-8");
        }
        return text.toString();
    }

    private @Nullable Node composeJsonOrYaml(String text) throws IOException {
        JsonComposer json = new JsonComposer(text, problems);
        try {
            return json.compose();
        } catch (JsonParseException e) {
            if (JSON_START.matcher(text).lookingAt() && firstSyntaxError(text).isPresent()) {
                throw json.explain(e);
            }
            return composeYaml(text);
        }
    }

    /** Where the text stops being YAML, if its grammar is what is wrong. */
    static Optional<Mark> firstSyntaxError(String text) {
        try {
            compose(new Yaml12Reader(text, new Problems("")));
            return Optional.empty();
        } catch (MarkedYAMLException e) {
            return Optional.of(e.getProblemMark());
        } catch (YAMLException | IllegalArgumentException | InvalidJobFileException e) {
            return Optional.empty();
        }
    }

    private static @Nullable Node compose(StreamReader reader) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        options.setMaxAliasesForCollections(Integer.MAX_VALUE);
        return new Composer(new ParserImpl(reader, options), new Resolver(), options).getSingleNode();
    }

    private @Nullable Node composeYaml(String typed) {
        // Editors leave tabs on blank lines, where they would end a block of text. A tab in the first column is never
        // part of such a block, so removing it changes no value.
        String text = typed.replaceAll("(?m)^\\t[ \\t]*+$", "");
        problems.setSource(text);
        StreamReader reader = new Yaml12Reader(text, problems);
        try {
            return compose(reader);
        } catch (MarkedYAMLException e) {
            throw SyntaxErrors.explain(e, text, problems);
        } catch (ReaderException e) {
            throw fatalAt(text, text.indexOf(e.getCodePoint()), SyntaxErrors.forbidden(e.getCodePoint()));
        } catch (YAMLException | IllegalArgumentException e) {
            throw problems.fatal(reader.getMark(), "this is not valid YAML: " + e.getMessage());
        }
    }

    private InvalidJobFileException fatalAt(String text, int offset, String message) {
        String before = text.substring(0, Math.max(0, offset));
        int line = (int) before.chars().filter(c -> c == '\n').count() + 1;
        return problems.fatal(line, before.length() - before.lastIndexOf('\n'), message);
    }

    /** The node's size in bytes if its aliases were written out. Each anchor is measured once, which keeps this linear. */
    public long expandedSize(Node node) {
        Long known = anchoredSizes.get(node);
        if (known != null) {
            return known;
        }
        if (node.isTwoStepsConstruction()) {
            throw problems.fatal(node.getStartMark(), "the anchor &" + node.getAnchor() + " contains itself");
        }
        refuseTag(node);
        long size = 1;
        if (node instanceof ScalarNode scalar) {
            size += scalar.getValue().getBytes(UTF_8).length;
        } else if (node instanceof SequenceNode sequence) {
            size += sequence.getValue().stream().mapToLong(this::expandedSize).sum();
        } else if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                size += expandedSize(entry.getKeyNode()) + expandedSize(entry.getValueNode());
            }
        }
        if (size > Limits.JOB_FILE_BYTES) {
            throw problems.fatal(node.getStartMark(), TOO_LARGE + " once its aliases are expanded");
        }
        if (node.getAnchor() != null) {
            anchoredSizes.put(node, size);
        }
        return size;
    }

    /**
     * YAML takes the {@code !} of {@code run: ! grep x} for a tag and drops it, which would invert the command's
     * result.
     */
    private void refuseTag(Node node) {
        Mark start = node.getStartMark();
        boolean marked = start.getPointer() < start.getBuffer().length && start.getBuffer()[start.getPointer()] == '!';
        boolean standard = node.getTag().startsWith(Tag.PREFIX);
        int next = start.getPointer() + 1;
        boolean bare = marked && next < start.getBuffer().length && start.getBuffer()[next] != '!';
        if (bare || !standard) {
            problems.add(start, "YAML reads a leading '!' as a tag, and job files have none; put the text in quotes");
        }
    }
}
