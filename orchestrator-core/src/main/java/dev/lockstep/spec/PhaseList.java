package dev.lockstep.spec;

import com.google.common.collect.Lists;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.spec.syntax.Document;
import dev.lockstep.spec.syntax.Keys;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads {@code phases}: phases and loops in order, and the names by which they refer to each other. */
final class PhaseList {
    /** The values of {@code on_limit}. */
    enum OnLimit {
        FAIL,
        CONTINUE
    }

    private final PhaseReader reader;
    private final Parameters parameters;
    private final Section defaults;

    private final List<PhaseSpec> phases = new ArrayList<>();
    private final List<Section> sections = new ArrayList<>();
    private final List<Loop> loops = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Map<String, Integer> positions = new HashMap<>();
    private final Set<String> undecided = new HashSet<>();

    /** {@code room} is how many phases can take the defaults before the job is larger than its file may be. */
    private final long room;

    PhaseList(Value list, Section defaults, long room, PhaseReader reader, Parameters parameters) {
        this.reader = reader;
        this.parameters = parameters;
        this.defaults = defaults;
        this.room = room;
        for (Value entry : entries(list)) {
            if (isLoop(entry)) {
                addLoop(new Section(entry, Keys.LOOP));
            } else {
                addPhase(entry);
            }
        }
        for (int position = 0; position < phases.size(); position++) {
            checkReferences(position);
        }
    }

    List<PhaseSpec> phases() {
        return List.copyOf(phases);
    }

    List<Loop> loops() {
        return List.copyOf(loops);
    }

    /** The phases and loops in which a key stands for a parameter that is not set. */
    Set<String> undecided() {
        return undecided;
    }

    private static List<Value> entries(Value list) {
        List<Value> entries = new ArrayList<>();
        for (Value entry : list.list()) {
            if (entry.isMap()) {
                entries.add(entry);
            } else {
                entry.report("a phase must be a map, such as {name: build, run: make}");
            }
        }
        if (list.isList() && list.list().isEmpty()) {
            list.refuse("needs at least one phase");
        }
        return entries;
    }

    private static boolean isLoop(Value entry) {
        return entry.entries().containsKey("phases");
    }

    private void addPhase(Value entry) {
        if (phases.size() >= Math.min(Limits.PHASES, room)) {
            String limit = room < Limits.PHASES
                    ? Document.TOO_LARGE + " once every phase has its defaults"
                    : "the job is over the limit of " + Text.count(Limits.PHASES, "phase");
            throw entry.problems().fatal(entry.keyNode().getStartMark(), limit);
        }
        Section phase = new Section(entry, Keys.PHASE, defaults);
        String name = claimName(phase);
        int unsetUses = parameters.unsetUses();
        positions.putIfAbsent(name, phases.size());
        phases.add(reader.read(phase, name));
        sections.add(phase);
        if (parameters.unsetUses() > unsetUses) {
            undecided.add(name);
        }
    }

    private void addLoop(Section loop) {
        String name = claimName(loop);
        int first = phases.size();
        for (Value entry : entries(loop.get("phases"))) {
            if (isLoop(entry)) {
                entry.report("a loop cannot hold another loop");
            } else {
                addPhase(entry);
            }
        }
        List<String> inside = Lists.transform(phases.subList(first, phases.size()), PhaseSpec::name);
        Optional<String> until = loop.get("until").text();
        if (until.isPresent() && !inside.contains(until.get())) {
            loop.get("until")
                    .refuse("must name a phase of this loop, not " + Wording.quote(until.get())
                            + Wording.suggestion(until.get(), inside));
        }
        Optional<OnLimit> onLimit = loop.get("on_limit").choice(OnLimit.class);
        if (onLimit.isPresent() && !loop.get("until").isPresent()) {
            loop.get("on_limit").reportKey("'on_limit' needs 'until'; without it a loop just runs all its rounds");
        }
        Optional<Integer> repeat = parameters.integer(loop.required("repeat"), 1, Limits.TASKS);
        if (repeat.isEmpty()) {
            undecided.add(name);
        }
        boolean goesOn = onLimit.orElse(OnLimit.FAIL) == OnLimit.CONTINUE;
        loops.add(new Loop(name, first, phases.size() - 1, repeat.orElse(1), until.orElse(null), goesOn, null));
    }

    /** A name that breaks the rules is still given back, so that keys which refer to it are not blamed too. */
    private String claimName(Section entry) {
        Value name = entry.required("name");
        if (name.parsed(Names::phase).filter(valid -> !names.add(valid)).isPresent()) {
            name.report("another phase or loop is named "
                    + Wording.quote(name.text().orElseThrow()));
        }
        return name.text().orElse("");
    }

    private void checkReferences(int position) {
        Section phase = sections.get(position);
        PhaseSpec spec = phases.get(position);
        int lastReadable = loops.stream()
                .filter(loop -> loop.contains(position))
                .mapToInt(Loop::last)
                .findFirst()
                .orElse(position - 1);
        for (Value input : phase.get("inputs").oneOrList()) {
            referTo(input, spec, lastReadable);
        }
        if (spec.fanOut() instanceof FanOut.ItemsFrom) {
            referTo(phase.get("items_from"), spec, position - 1);
        }
        Value sameWorkerAs = phase.get("same_worker_as");
        referTo(sameWorkerAs, spec, position - 1).ifPresent(earlier -> {
            int leaders = earlier.knownTasks().orElse(0);
            int followers = spec.knownTasks().orElse(0);
            if (leaders > 0 && followers > leaders) {
                sameWorkerAs.refuse("pairs tasks by index, but " + Wording.quote(spec.name()) + " has "
                        + Text.count(followers, "task") + " and " + Wording.quote(earlier.name()) + " only " + leaders);
            }
        });
    }

    private Optional<PhaseSpec> referTo(Value reference, PhaseSpec from, int lastAllowed) {
        return reference.text().flatMap(name -> {
            Integer target = positions.get(name);
            String start = "names " + Wording.quote(name) + ", which ";
            if (target == null) {
                List<String> allowed = Lists.transform(phases.subList(0, lastAllowed + 1), PhaseSpec::name);
                return reference.refuse(start
                        + (names.contains(name)
                                ? "is a loop; name one of its phases"
                                : "is not a phase" + Wording.suggestion(name, allowed)));
            }
            return target > lastAllowed
                    ? reference.refuse(start + "is not earlier than phase " + Wording.quote(from.name()))
                    : Optional.of(phases.get(target));
        });
    }
}
