package dev.lockstep.store;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.value.Versioned;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Reads and writes schedules. Both users and the coordinator write them, so every write checks the version that was
 * read.
 */
public final class Schedules {
    private static final String HOLDER = "schedule";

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
            throw new RefusedException("job " + Text.printable(name) + " has no schedule; add one with a cron line");
        }
        new Bundles(tree).uploadFor(submission, token, shipper, bundle -> {
            publish(name, spec, bundle, now);
            return bundle;
        });
    }

    private void publish(String name, ScheduleSpec spec, JobHeader.Bundle bundle, long now) {
        String token = bundle.token();
        ScheduleRecord added = new ScheduleRecord(name, bundle, spec, false, now, null, null);
        change(name, found -> {
            List<Op> operations =
                    new ArrayList<>(List.of(Bundles.hold(token, HOLDER), Bundles.release(token, Bundles.UPLOAD)));
            if (found.isEmpty()) {
                operations.add(Op.create(path(name), Codec.encode(added)));
            } else {
                ScheduleRecord old = found.get().value();
                long handled = Math.max(now, old.handledUntil());
                operations.add(
                        0,
                        write(
                                new ScheduleRecord(
                                        name, bundle, spec, old.paused(), handled, old.lastSlot(), old.lastJob()),
                                found.get().version()));
                operations.add(Bundles.release(old.bundle().token(), HOLDER));
            }
            return operations;
        });
    }

    /** Slots that pass while a schedule is paused are not caught up. */
    public void setPaused(String name, boolean paused, long now) {
        change(name, found -> {
            Versioned<ScheduleRecord> schedule = found.orElseThrow(() -> unknown(name));
            if (schedule.value().paused() == paused) {
                throw new RefusedException(
                        "schedule " + Text.printable(name) + (paused ? " is paused already" : " is not paused"));
            }
            return List.of(write(schedule.value().withPaused(paused).passed(now), schedule.version()));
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
                if (!e.path().equals(path(name))) {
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
