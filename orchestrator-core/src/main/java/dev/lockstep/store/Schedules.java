package dev.lockstep.store;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.value.Versioned;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Reads and writes schedules. Both users and the coordinator write them, so every write checks the version that was
 * read.
 */
public final class Schedules {
    private static final String HOLDER = "schedule";

    /** A success starts them all in one transaction. */
    private static final int MOST_AFTER_ONE = 50;

    private final Tree tree;

    public Schedules(Tree tree) {
        this.tree = tree;
    }

    public List<ScheduleRecord> list() {
        return Codec.decodeAll(
                tree.read(Layout.below(Layout.SCHEDULES, tree.children(Layout.SCHEDULES))), ScheduleRecord.class);
    }

    /**
     * Stores a copy of a job that has a {@code schedule}, replacing the schedule of that name.
     *
     * @param token unique to this call: letters, digits and dashes
     */
    public void add(Submission submission, String token, Shipper shipper, long now) {
        String name = submission.spec().name();
        ScheduleSpec spec = submission.spec().schedule();
        if (spec == null) {
            throw new RefusedException(
                    "job " + Text.printable(name) + " has no schedule; add one with a cron line or 'after'");
        }
        new Bundles(tree).uploadFor(submission, token, shipper, bundle -> {
            publish(name, spec, bundle, now);
            return bundle;
        });
    }

    private void publish(String name, ScheduleSpec spec, JobHeader.Bundle bundle, long now) {
        String token = bundle.token();
        ScheduleRecord added = ScheduleRecord.added(name, bundle, spec, now);
        change(name, found -> {
            List<Op> operations =
                    new ArrayList<>(List.of(Bundles.hold(token, HOLDER), Bundles.release(token, Bundles.UPLOAD)));
            if (spec.after() != null) {
                operations.add(requireNoCycle(name, spec.after()));
            }
            if (found.isEmpty()) {
                operations.add(Op.create(path(name), Codec.encode(added)));
            } else {
                ScheduleRecord old = found.get().value();
                boolean sameSlots = old.spec().cron().equals(spec.cron())
                        && old.spec().timezone().equals(spec.timezone());
                ScheduleRecord replaced = old.withBundle(bundle).withSpec(spec).passed(now);
                operations.add(
                        0,
                        write(
                                sameSlots
                                        ? replaced
                                        : replaced.withBackfill(null).withActiveSince(now),
                                found.get().version()));
                operations.add(Bundles.release(old.bundle().token(), HOLDER));
            }
            return operations;
        });
    }

    /** Returns the operation that fails if another schedule with {@code after} is added meanwhile. */
    private Op requireNoCycle(String name, String after) {
        int version = tree.read(Layout.SCHEDULES).orElseThrow().version();
        Map<String, String> waitsFor = new HashMap<>();
        list().forEach(schedule ->
                Optional.ofNullable(schedule.spec().after()).ifPresent(other -> waitsFor.put(schedule.name(), other)));
        waitsFor.put(name, after);
        List<String> chain = new ArrayList<>(List.of(name));
        for (String next = after; next != null && chain.size() <= waitsFor.size(); next = waitsFor.get(next)) {
            chain.add(next);
            if (next.equals(name)) {
                throw new RefusedException("these schedules would start each other for ever: "
                        + Text.printable(String.join(" after ", chain)));
            }
        }
        if (Collections.frequency(waitsFor.values(), after) > MOST_AFTER_ONE) {
            throw new RefusedException("at most " + Text.count(MOST_AFTER_ONE, "schedule") + " can run after one name");
        }
        return new Op.Update(Layout.SCHEDULES, Bytes.EMPTY, version);
    }

    public ScheduleRecord get(String name) {
        return (name.isEmpty() ? Optional.<Node>empty() : tree.read(path(name)))
                .map(node -> Codec.decode(node, ScheduleRecord.class))
                .orElseThrow(() -> unknown(name));
    }

    /** Replaces a schedule with what {@code edit} makes of it. */
    public void update(String name, UnaryOperator<ScheduleRecord> edit) {
        change(name, found -> {
            Versioned<ScheduleRecord> schedule = found.orElseThrow(() -> unknown(name));
            return List.of(write(edit.apply(schedule.value()), schedule.version()));
        });
    }

    /** Slots that pass while a schedule is paused are not caught up. */
    public void setPaused(String name, boolean paused, long now) {
        update(name, schedule -> {
            if (schedule.paused() == paused) {
                throw new RefusedException(
                        "schedule " + Text.printable(name) + (paused ? " is paused already" : " is not paused"));
            }
            return schedule.withPaused(paused).withActiveSince(now).passed(now);
        });
    }

    public void remove(String name) {
        change(name, found -> {
            Versioned<ScheduleRecord> schedule = found.orElseThrow(() -> unknown(name));
            return List.of(
                    new Op.Delete(path(name), schedule.version()),
                    Bundles.release(schedule.value().bundle().token(), HOLDER));
        });
    }

    /** Reads the schedule and commits the edit, and repeats both if someone else has changed it in between. */
    private void change(String name, Function<Optional<Versioned<ScheduleRecord>>, List<Op>> edit) {
        if (name.isEmpty()) {
            throw unknown(name);
        }
        while (true) {
            try {
                tree.commit(edit.apply(tree.read(path(name)).map(node -> Codec.versioned(node, ScheduleRecord.class))));
                return;
            } catch (ConflictException e) {
                if (!e.path().startsWith(Layout.SCHEDULES)) {
                    throw Bundles.interrupted(e);
                }
            }
        }
    }

    private static RefusedException unknown(String name) {
        return new RefusedException("no schedule is named " + Text.printable(name));
    }

    public static String path(String name) {
        return Layout.named(Layout.SCHEDULES, name);
    }

    public static Op write(ScheduleRecord schedule, int version) {
        return new Op.Update(path(schedule.name()), Codec.encode(schedule), version);
    }

    /**
     * Fails unless the schedule still uses this bundle. Its version alone cannot tell: one that was removed and added
     * again starts over at zero.
     */
    public static Op stillHolds(JobHeader.Bundle bundle) {
        return Op.exists(Bundles.holder(bundle.token(), HOLDER));
    }
}
