package dev.lockstep.store;

import dev.lockstep.job.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Requests on their way to the coordinator, which deletes each in the transaction that carries it out. */
public final class Inbox {
    /** The holder of a retry's corrected file, until the job takes it over. */
    private static final String HOLDER = "request";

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
        List<Op> operations = new ArrayList<>(List.of(Op.create(path(token), Codec.encode(request))));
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
        List<String> tokens = tree.children(Layout.INBOX);
        List<Optional<Node>> nodes = tree.read(Layout.below(Layout.INBOX, tokens));
        Map<String, Request> requests = new LinkedHashMap<>();
        IntStream.range(0, tokens.size())
                .boxed()
                .filter(at -> nodes.get(at).isPresent())
                .sorted(Comparator.comparingLong(
                        at -> nodes.get(at).orElseThrow().created()))
                .forEach(at ->
                        requests.put(tokens.get(at), Codec.decode(nodes.get(at).orElseThrow(), Request.class)));
        return requests;
    }

    public static List<Op> answer(String token, Request request) {
        return request instanceof Request.Retry retry && retry.corrected() != null
                ? List.of(
                        Op.delete(path(token)),
                        Bundles.release(retry.corrected().token(), HOLDER))
                : List.of(Op.delete(path(token)));
    }

    private static String path(String token) {
        return Layout.INBOX + "/" + token;
    }
}
