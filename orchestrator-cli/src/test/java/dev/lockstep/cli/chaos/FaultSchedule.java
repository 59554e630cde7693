package dev.lockstep.cli.chaos;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;

/** Decides which fault comes when. The kinds are shuffled, and each is injected once before any is repeated. */
final class FaultSchedule {
    private final Testbed testbed;
    private final Outages outages;
    private final List<Fault> kinds;
    private final Random random;
    private final Consumer<String> log;
    private final List<Fault> remaining = new ArrayList<>();
    private final Multiset<Fault> fired = EnumMultiset.create(Fault.class);

    FaultSchedule(Testbed testbed, Outages outages, List<Fault> kinds, Random random, Consumer<String> log) {
        this.testbed = testbed;
        this.outages = outages;
        this.kinds = kinds;
        this.random = random;
        this.log = log;
    }

    Multiset<Fault> fired() {
        return fired;
    }

    /** Injects one fault, or two that overlap, heals them, and waits briefly for the cluster to resume work. */
    void injectNext() {
        if (remaining.isEmpty()) {
            remaining.addAll(kinds);
            Collections.shuffle(remaining, random);
        }
        List<Fault> faults = new ArrayList<>(List.of(remaining.remove(0)));
        remaining.stream()
                .limit(2)
                .filter(faults.get(0)::canOverlapWith)
                .findFirst()
                .ifPresent(second -> {
                    remaining.remove(second);
                    faults.add(second);
                });

        if (faults.get(0).length() == Fault.Length.RANDOM) {
            injectForRandomTime(faults);
        } else {
            outages.run(faults.get(0), victims -> inject(faults.get(0), victims).orElseThrow());
        }
        testbed.awaitAgents();
        Uninterruptibles.sleepUninterruptibly(upTo(Duration.ofSeconds(1)));
    }

    private void injectForRandomTime(List<Fault> faults) {
        // Half end within the lease, if the machine is quick. The others end around the session's end, or after it.
        Duration length = random.nextBoolean()
                ? upTo(Duration.ofSeconds(2))
                : upTo(Testbed.SESSION).plusSeconds(3);
        List<String> busy = testbed.awaitBusyAgents();
        Deque<Fault.ActiveFault> active = new ArrayDeque<>();
        for (Fault fault : faults) {
            inject(fault, busy).ifPresent(active::push);
            Uninterruptibles.sleepUninterruptibly(length.dividedBy(faults.size()));
        }
        active.forEach(injected -> injected.heal().run());
    }

    private Optional<Fault.ActiveFault> inject(Fault fault, List<String> busy) {
        Optional<Fault.ActiveFault> active = fault.inject(testbed, busy, random);
        active.ifPresent(injected -> {
            fired.add(fault);
            log.accept("%4d  %s: %s".formatted(fired.size(), fault, injected.victim()));
        });
        return active;
    }

    private Duration upTo(Duration longest) {
        return Duration.ofMillis(random.nextLong(longest.toMillis()));
    }
}
