package dev.lockstep.events;

import static java.util.Objects.requireNonNull;

import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the coordinators' events, term by term. It only ever moves on, so no line comes twice, and it says what it has had
 * to pass over. For one thread.
 */
public final class EventReader {
    private static final Duration POLL = Duration.ofMillis(200);

    /** A job's last lines are written a moment after its end is stored. */
    private static final int POLLS_AFTER_END = 3;

    private final Terms terms;
    private final EventSource source;
    private final Selection wanted;
    private final Sink sink;
    private List<String> names = List.of();
    private List<Term> all = List.of();
    private @Nullable Term current;
    private long offset;
    private long readUpTo;
    private boolean complete = true;

    /**
     * Which events to read.
     *
     * @param since earlier events are left out
     * @param from a term that ended before this has none of them, and nor has one that started after {@code to}
     */
    public record Selection(@Nullable String job, long since, long from, long to) {}

    /**
     * An event as users see it, or a stretch that cannot be read.
     *
     * @param missing whether it is such a stretch, which starts at {@code time}
     */
    public record Line(
            Instant time,
            String coordinator,
            @Nullable String job,
            @Nullable String phase,
            @Nullable Integer index,
            String text,
            boolean missing) {}

    /** Takes the lines. */
    public interface Sink {
        void accept(Line line) throws IOException;

        /** All that exists has been given. */
        void onCaughtUp() throws IOException;
    }

    public EventReader(Tree tree, EventSource source, Selection wanted, Sink sink) {
        this.terms = new Terms(tree);
        this.source = source;
        this.wanted = wanted;
        this.sink = sink;
    }

    /** Reads what there is now, and returns whether nothing was missing. */
    public boolean read() throws IOException {
        terms.tree().sync();
        Optional<String> problem = catchUp();
        if (problem.isPresent()) {
            missing(null, problem.get());
        }
        sink.onCaughtUp();
        return complete;
    }

    /** Goes on, through outages and failovers, until {@code isOver}. A coordinator that does not answer is waited for until it has a successor. */
    public boolean follow(BooleanSupplier isOver) throws IOException, InterruptedException {
        Optional<String> problem = Optional.empty();
        for (int polls = 0; polls < POLLS_AFTER_END; ) {
            try {
                problem = catchUp();
                polls = isOver.getAsBoolean() ? polls + 1 : 0;
            } catch (UnreachableException e) {
                polls = 0;
            }
            sink.onCaughtUp();
            Thread.sleep(POLL.toMillis());
        }
        if (problem.isPresent()) {
            missing(null, problem.get());
            sink.onCaughtUp();
        }
        return complete;
    }

    /** Returns why the latest term cannot be read to its end, if it cannot. */
    private Optional<String> catchUp() throws IOException {
        List<String> latest = terms.names();
        if (!latest.equals(names)) {
            all = terms.list(latest);
            names = latest;
        }
        if (current == null && !all.isEmpty()) {
            start(all.get(0));
            if (Terms.isFull(all) && wanted.from() < all.get(0).startedAt()) {
                // Nobody who asks for everything expects more than is kept.
                complete = wanted.from() == 0;
                sink.accept(new Line(
                        Instant.ofEpochMilli(readUpTo),
                        all.get(0).coordinator(),
                        null,
                        null,
                        null,
                        "the coordinators before " + Instant.ofEpochMilli(readUpTo) + " are no longer known",
                        true));
            }
        }
        for (int at = Math.max(0, all.indexOf(current)); at < all.size(); at++) {
            Term term = all.get(at);
            Term next = at + 1 < all.size() ? all.get(at + 1) : null;
            if (!term.equals(current)) {
                start(term);
            }
            boolean relevant = term.startedAt() <= wanted.to() && (next == null || next.startedAt() >= wanted.from());
            Optional<String> problem = relevant ? readToEnd(term) : Optional.empty();
            if (next == null) {
                return problem;
            }
            if (problem.isPresent()) {
                missing(next.startedAt(), problem.get());
            }
            start(next);
        }
        return Optional.empty();
    }

    private void start(Term term) {
        current = term;
        offset = 0;
        readUpTo = term.startedAt();
    }

    private Optional<String> readToEnd(Term term) throws IOException {
        boolean deleted = false;
        for (boolean more = true; more; ) {
            EventFiles.Page page;
            try {
                page = source.read(term, new EventFiles.Query(term.id(), offset, wanted.job()));
            } catch (IOException e) {
                return Optional.of(FileErrors.reason(e));
            }
            deleted |= page.deleted();
            if (deleted && !page.events().isEmpty()) {
                missing(page.events().get(0).at(), "its agent no longer has them");
                deleted = false;
            }
            for (CoordinatorEvent event : page.events()) {
                readUpTo = Math.max(readUpTo, event.at());
                if (event.at() >= wanted.since()) {
                    sink.accept(new Line(
                            Instant.ofEpochMilli(event.at()),
                            term.coordinator(),
                            event.job(),
                            event.phase(),
                            event.index(),
                            event.text(),
                            false));
                }
            }
            offset = page.next();
            more = page.more();
        }
        return deleted ? Optional.of("its agent no longer has them") : Optional.empty();
    }

    private void missing(@Nullable Long until, String reason) throws IOException {
        if (until != null && until < wanted.from()) {
            return;
        }
        complete = false;
        String coordinator = requireNonNull(current).coordinator();
        Instant from = Instant.ofEpochMilli(readUpTo);
        String text = "cannot read the lines of coordinator " + coordinator + " from " + from
                + (until == null ? " on" : " to " + Instant.ofEpochMilli(until)) + ": " + reason;
        sink.accept(new Line(from, coordinator, null, null, null, Text.printable(text), true));
    }
}
