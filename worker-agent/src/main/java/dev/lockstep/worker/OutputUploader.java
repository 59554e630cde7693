package dev.lockstep.worker;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Reservations;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * Stores large outputs, one at a time: it deletes the pages of the task's earlier attempts, reserves space, and writes
 * one page per transaction. The worker learns that the attempt has ended only after that, so the task keeps its slot
 * meanwhile and the number of slots bounds the queue.
 *
 * <p>Any thread may call {@link #add}. The rest runs on the session's thread, outside the worker's lock.
 */
final class OutputUploader {

    private final Results results;
    private final Reservations reservations;
    private final BiConsumer<AttemptId, Outcome> onEnded;
    private final Queue<Upload> queue = new ConcurrentLinkedQueue<>();
    private boolean reserved;
    private int storedPages;

    /** Whether an earlier session may have stored pages of the current upload. */
    private boolean restarted;

    /** A successful attempt whose output is not stored yet. */
    record Upload(AttemptId attempt, RunId run, Outcome outcome, SpillBuffer content) {

        Output output() {
            return requireNonNull(outcome.output());
        }
    }

    /** {@code onEnded} gets the success once its output is stored, or a failure or loss if it cannot be stored. */
    OutputUploader(Tree tree, BiConsumer<AttemptId, Outcome> onEnded) {
        this.results = new Results(tree);
        this.reservations = new Reservations(tree);
        this.onEnded = onEnded;
    }

    void add(Upload upload) {
        queue.add(upload);
    }

    int size() {
        return queue.size();
    }

    boolean isIdle() {
        return queue.isEmpty();
    }

    /** The next transaction of the current upload, which may have no operations. The uploader must not be idle. */
    PendingTransaction nextTransaction() {
        Upload upload = queue.element();
        PendingTransaction transaction = new PendingTransaction();
        if (!reserved) {
            reserve(upload, transaction);
            return transaction;
        }
        try {
            transaction.add(
                    Results.outputPage(upload.run(), upload.outcome().task(), upload.content(), storedPages), now -> {
                        if (++storedPages == upload.output().pages()) {
                            finish(upload.outcome());
                        }
                    });
        } catch (IOException e) {
            abandon(upload, "its worker could not read its output (" + FileErrors.reason(e) + ")", transaction);
        }
        return transaction;
    }

    /** Gives up the current upload if its phase's results were deleted, since no page of it can be stored then. */
    Optional<PendingTransaction> onRejected(ConflictException conflict) {
        Upload upload = queue.peek();
        if (upload == null || !reserved || !conflict.path().startsWith(Jobs.path(upload.run()) + "/")) {
            return Optional.empty();
        }
        PendingTransaction transaction = new PendingTransaction();
        abandon(upload, "its output could not be stored (" + conflict.getMessage() + ")", transaction);
        return Optional.of(transaction);
    }

    /** The reservation has ended with the session, so the current upload starts again. */
    void onSessionEnded() {
        restarted = !queue.isEmpty();
        reserved = false;
        storedPages = 0;
    }

    /** Ends as lost the uploads of attempts that were killed. Only between sessions, when none has a reservation. */
    void drop(Predicate<AttemptId> killed) {
        for (Upload upload : List.copyOf(queue)) {
            if (killed.test(upload.attempt()) && queue.remove(upload)) {
                upload.content().discard();
                onEnded.accept(
                        upload.attempt(), lost(upload, "its worker lost ZooKeeper before it could store its output"));
            }
        }
    }

    private static Outcome lost(Upload upload, String reason) {
        return upload.outcome().failedBy(Outcome.Kind.LOST, new Outcome.Failure(null, reason, null));
    }

    private void reserve(Upload upload, PendingTransaction transaction) {
        List<Op> deletions = upload.attempt().attempt() > 1 || restarted
                ? results.dropPages(upload.run(), upload.attempt().index())
                : List.of();
        if (!deletions.isEmpty()) {
            deletions.forEach(transaction::add);
            return;
        }
        Reservations.Answer answer = reservations.request(
                upload.attempt(), upload.run(), upload.output().bytes());
        if (answer instanceof Reservations.Granted granted) {
            granted.operations().forEach(transaction::add);
            transaction.whenCommitted(now -> reserved = true);
        } else if (answer instanceof Reservations.Denied denied) {
            Outcome.Failure failure = new Outcome.Failure(null, denied.reason(), null);
            transaction.whenCommitted(now -> finish(upload.outcome().failedBy(Outcome.Kind.FAILED, failure)));
        }
    }

    private void abandon(Upload upload, String reason, PendingTransaction transaction) {
        transaction.add(
                Reservations.release(upload.attempt(), upload.output().bytes()), now -> finish(lost(upload, reason)));
    }

    private void finish(Outcome outcome) {
        Upload upload = queue.remove();
        upload.content().discard();
        restarted = false;
        reserved = false;
        storedPages = 0;
        onEnded.accept(upload.attempt(), outcome);
    }

    void close() {
        queue.forEach(upload -> upload.content().discard());
    }
}
