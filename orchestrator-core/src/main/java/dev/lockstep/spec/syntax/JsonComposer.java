package dev.lockstep.spec.syntax;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads JSON into the nodes that YAML gives. SnakeYAML refuses some valid JSON, and changes some of its strings. */
final class JsonComposer {
    /** Bounds the recursion that walks the nodes. */
    private static final int DEEPEST = 500;

    private static final int[] NO_EXCERPT = {};

    private final String text;
    private final Problems problems;

    // Where the last mark was made. Marks are made in the order of the text.
    private int offset;
    private int index;
    private int line;
    private int column;

    JsonComposer(String text, Problems problems) {
        this.text = text;
        this.problems = problems;
    }

    /** Throws {@link JsonParseException} if the text is not JSON. */
    Node compose() throws IOException {
        StreamReadConstraints limits = StreamReadConstraints.builder()
                .maxNestingDepth(DEEPEST)
                .maxNameLength(Limits.JOB_FILE_BYTES)
                .maxNumberLength(Limits.JOB_FILE_BYTES)
                .build();
        JsonFactory factory = JsonFactory.builder()
                .streamReadConstraints(limits)
                .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
                .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
                .build();
        try (JsonParser json = factory.createParser(text.toCharArray())) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                throw new JsonParseException(json, "a job is an object");
            }
            Node root = node(json);
            if (json.nextToken() != null) {
                throw new JsonParseException(json, "a job file holds one job", json.currentTokenLocation());
            }
            return root;
        } catch (StreamConstraintsException e) {
            throw problems.fatal(markAt(offset), "brackets are nested over the limit of " + DEEPEST + " deep");
        }
    }

    /** Words a JSON syntax error, for text that is not valid YAML either. */
    InvalidJobFileException explain(JsonParseException error) {
        String reason =
                error.getOriginalMessage().replaceFirst("(?s) \\((start marker|for \\w+ starting).*|: enable .*", "");
        return problems.fatal(markAt(error.getLocation().getCharOffset()), "this is not valid JSON: " + reason);
    }

    private Node node(JsonParser json) throws IOException {
        Mark start = markAt(json.currentTokenLocation().getCharOffset());
        if (json.hasToken(JsonToken.START_OBJECT)) {
            List<NodeTuple> entries = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_OBJECT) {
                Node key = node(json);
                json.nextToken();
                entries.add(new NodeTuple(key, node(json)));
            }
            return new MappingNode(Tag.MAP, true, entries, start, start, FlowStyle.FLOW);
        }
        if (json.hasToken(JsonToken.START_ARRAY)) {
            List<Node> elements = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                elements.add(node(json));
            }
            return new SequenceNode(Tag.SEQ, true, elements, start, start, FlowStyle.FLOW);
        }
        boolean quoted = json.hasToken(JsonToken.VALUE_STRING) || json.hasToken(JsonToken.FIELD_NAME);
        ScalarStyle style = quoted ? ScalarStyle.DOUBLE_QUOTED : ScalarStyle.PLAIN;
        return new ScalarNode(Tag.STR, json.getText(), start, start, style);
    }

    /** Columns count code points, as in YAML. */
    private Mark markAt(long target) {
        for (; offset < Math.min(target, text.length()); offset = text.offsetByCodePoints(offset, 1), index++) {
            char c = text.charAt(offset);
            boolean endsLine = c == '\n' || (c == '\r' && !text.startsWith("\n", offset + 1));
            line += endsLine ? 1 : 0;
            column = endsLine ? 0 : column + 1;
        }
        return new Mark("", index, line, column, NO_EXCERPT, 0);
    }
}
