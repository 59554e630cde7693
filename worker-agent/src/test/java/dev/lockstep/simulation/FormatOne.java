package dev.lockstep.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.lockstep.store.Layout;
import dev.lockstep.store.StoredTypes;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Since;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.RecordComponent;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a program that knows only format 1 makes of stored JSON: it neither sees nor keeps the later fields. */
final class FormatOne {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Set<String> LATER_FIELDS = StoredTypes.records().stream()
            .flatMap(type -> Stream.of(type.getRecordComponents()))
            .filter(field -> field.getAccessor().isAnnotationPresent(Since.class))
            .map(RecordComponent::getName)
            .collect(Collectors.toSet());

    private FormatOne() {}

    static Node read(String path, Node node) {
        return new Node(strip(path, node.data()), node.version(), node.created());
    }

    static Op write(Op operation) {
        if (operation instanceof Op.Create create) {
            return new Op.Create(create.path(), strip(create.path(), create.data()), create.mode());
        }
        return operation instanceof Op.Update update
                ? new Op.Update(update.path(), strip(update.path(), update.data()), update.version())
                : operation;
    }

    private static Bytes strip(String path, Bytes data) {
        // Below a run are sequences of results and pages of output, which are only ever appended.
        boolean belowRun = path.startsWith(Layout.RUNS) && path.split("/").length > 4;
        if (data.isEmpty() || data.array()[0] != '{' || belowRun || path.startsWith(Layout.BUNDLES)) {
            return data;
        }
        try {
            JsonNode value = JSON.readTree(data.array());
            LATER_FIELDS.forEach(
                    field -> value.findParents(field).forEach(parent -> ((ObjectNode) parent).remove(field)));
            return Bytes.wrap(JSON.writeValueAsBytes(value));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
