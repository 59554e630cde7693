package dev.lockstep.job.definition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What each phase and loop of a job waits for. An entry depends only on earlier entries of its own list, which is the
 * job's or a loop's, so the order of the file is an order in which they can run.
 *
 * @param entries the job's phases and loops, without the phases inside loops
 */
public record PhaseGraph(List<Entry> entries) {
    /**
     * A phase or a loop.
     *
     * @param position a phase's place in {@link JobSpec#phases}, or that of a loop's first phase
     * @param loop null for a phase
     * @param members a loop's phases
     * @param needsAll whether it needs every entry before it
     * @param needs the places in its own list of the entries that it names, in order
     * @param followed the place in its own list of the phase that it follows, or -1
     */
    public record Entry(
            String name,
            int position,
            @Nullable Loop loop,
            List<Entry> members,
            boolean needsAll,
            List<Integer> needs,
            int followed) {}

    public static PhaseGraph of(JobSpec job) {
        Map<Integer, Loop> loopsByFirst = new HashMap<>();
        job.loops().forEach(loop -> loopsByFirst.put(loop.first(), loop));
        List<Entry> entries = new ArrayList<>();
        // A name inside a loop stands for the whole loop to those outside it.
        Map<String, Integer> places = new HashMap<>();
        for (int position = 0; position < job.phases().size(); position++) {
            Loop loop = loopsByFirst.get(position);
            Entry entry = loop == null ? phase(job, position, places) : loop(job, loop, places);
            places.put(entry.name(), entries.size());
            entry.members().forEach(member -> places.put(member.name(), entries.size()));
            entries.add(entry);
            position = loop == null ? position : loop.last();
        }
        return new PhaseGraph(entries);
    }

    private static Entry phase(JobSpec job, int position, Map<String, Integer> earlier) {
        PhaseSpec phase = job.phases().get(position);
        return new Entry(
                phase.name(),
                position,
                null,
                List.of(),
                phase.needs() == null && phase.followed().isEmpty(),
                placesOf(namedBy(phase), earlier),
                phase.followed().map(earlier::get).orElse(-1));
    }

    /** A loop also needs whatever its phases name outside it. */
    private static Entry loop(JobSpec job, Loop loop, Map<String, Integer> earlier) {
        List<Entry> members = new ArrayList<>();
        Map<String, Integer> inside = new HashMap<>();
        List<String> named =
                new ArrayList<>(loop.needs() == null ? List.of() : loop.needs().names());
        for (int position = loop.first(); position <= loop.last(); position++) {
            members.add(phase(job, position, inside));
            inside.put(job.phases().get(position).name(), position - loop.first());
            named.addAll(namedBy(job.phases().get(position)));
        }
        return new Entry(loop.name(), loop.first(), loop, members, loop.needs() == null, placesOf(named, earlier), -1);
    }

    /**
     * The phases that a phase must wait for by name. A followed phase that only {@code inputs} or {@code
     * same_worker_as} names is left out, because each task needs only its partner's output and worker.
     */
    private static List<String> namedBy(PhaseSpec phase) {
        List<String> names = new ArrayList<>(phase.inputs());
        Optional.ofNullable(phase.placement().sameWorkerAs()).ifPresent(names::add);
        phase.followed().ifPresent(followed -> names.removeIf(followed::equals));
        if (phase.when() == PhaseSpec.When.FAILURE) {
            // Whether that phase fails is known only at its end.
            phase.followed().ifPresent(names::add);
        }
        if (phase.needs() != null) {
            names.addAll(phase.needs().names());
        }
        phase.itemSource().ifPresent(names::add);
        if (phase.condition() != null) {
            names.add(phase.condition().phase());
        }
        return names;
    }

    private static List<Integer> placesOf(List<String> names, Map<String, Integer> earlier) {
        return names.stream()
                .filter(earlier::containsKey)
                .map(earlier::get)
                .distinct()
                .sorted()
                .toList();
    }
}
