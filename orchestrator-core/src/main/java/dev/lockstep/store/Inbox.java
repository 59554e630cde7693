package dev.lockstep.store;

import com.google.common.collect.Maps;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The queue of users' requests to the coordinator, which deletes each in the transaction that carries it out. */
public final class Inbox {
    /** The holder of a retry's corrected file, until the job takes it over. */
    private static final String HOLDER = "request";

    /**
     * The parent of the nodes to which the coordinator writes why it refused a request. Format 1 lacks it, so it is
     * created on first use.
     */
    private static final String REPLIES = "/replies";

    private final Tree tree;

    public Inbox(Tree tree) {
        this.tree = tree;
    }

    /**
     * Stores a request. A retry's corrected file must have been uploaded in this session.
     *
     * @param token unique to this call: letters, digits and dashes
     * @return the path of a node that is deleted when the request has been handled
     */
    public String send(Request request, String token) {
        return send(request, token, List.of());
    }

    /** Like {@link #send}, for a sender that reads the {@link #refusal} and then calls {@link #discardReply}. */
    public String sendExpectingReply(Request request, String token) {
        if (tree.read(REPLIES).isEmpty()) {
            try {
                tree.commit(List.of(Op.create(REPLIES)));
            } catch (ConflictException e) {
                // Another sender has created it.
            }
        }
        return send(request, token, List.of(Op.createEphemeral(reply(token), Bytes.EMPTY)));
    }

    /** The refusal in the request's reply node, if there is one. */
    public Optional<String> refusal(String token) {
        Node reply = tree.read(reply(token))
                .orElseThrow(() -> new UnreachableException(
                        "the connection to ZooKeeper was lost, so it is not known whether the request was carried out",
                        null));
        return reply.data().isEmpty()
                ? Optional.empty()
                : Optional.of(reply.data().text());
    }

    public void discardReply(String token) {
        tree.deleteEventually(reply(token));
    }

    private String send(Request request, String token, List<Op> alongWith) {
        List<Op> operations = new ArrayList<>(alongWith);
        operations.add(Op.create(path(token), Codec.encode(request)));
        if (request instanceof Request.Retry retry && retry.corrected() != null) {
            operations.add(Bundles.hold(retry.corrected().token(), HOLDER));
            operations.add(Bundles.release(retry.corrected().token(), Bundles.UPLOAD));
        }
        try {
            tree.commit(operations);
        } catch (ConflictException e) {
            throw Bundles.interrupted(e);
        }
        return path(token);
    }

    /** The waiting requests by token, oldest first. */
    public Map<String, Request> read() {
        return Maps.transformValues(Maps.filterValues(readAll(), Optional::isPresent), Optional::orElseThrow);
    }

    /** All waiting requests by token, oldest first. One that cannot be decoded is an empty optional. */
    public Map<String, Optional<Request>> readAll() {
        List<String> tokens = tree.children(Layout.INBOX);
        List<Optional<Node>> nodes = tree.read(Layout.below(Layout.INBOX, tokens));
        Map<String, Optional<Request>> requests = new LinkedHashMap<>();
        IntStream.range(0, tokens.size())
                .boxed()
                .filter(at -> nodes.get(at).isPresent())
                .sorted(Comparator.comparingLong(
                        at -> nodes.get(at).orElseThrow().created()))
                .forEach(at -> requests.put(tokens.get(at), decode(nodes.get(at).orElseThrow())));
        return requests;
    }

    private static Optional<Request> decode(Node node) {
        try {
            return Optional.of(Codec.decode(node, Request.class));
        } catch (RuntimeException e) {
            return Optional.empty();
        }
    }

    /** The operations that delete a request and, if its sender still waits, write the refusal to its reply node. */
    public List<Op> answer(String token, @Nullable Request request, @Nullable String refusal) {
        List<Op> operations = new ArrayList<>(List.of(Op.delete(path(token))));
        if (request instanceof Request.Retry retry && retry.corrected() != null) {
            operations.add(Bundles.release(retry.corrected().token(), HOLDER));
        }
        if (refusal != null && tree.read(reply(token)).isPresent()) {
            operations.add(Op.update(reply(token), Bytes.of(refusal)));
        }
        return operations;
    }

    private static String reply(String token) {
        return REPLIES + "/" + token;
    }

    private static String path(String token) {
        return Layout.INBOX + "/" + token;
    }
}
