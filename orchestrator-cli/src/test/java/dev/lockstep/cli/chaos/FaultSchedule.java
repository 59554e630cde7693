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
import java.util.Random;
import java.util.function.Consumer;

/** Decides which fault comes when. It deals them like cards, so that every kind comes before any comes again. */
final class FaultSchedule {
    private final Testbed testbed;
    private final List<Fault> kinds;
    private final Random random;
    private final Consumer<String> log;
    private final List<Fault> deck = new ArrayList<>();
    private final Multiset<Fault> fired = EnumMultiset.create(Fault.class);

    FaultSchedule(Testbed testbed, List<Fault> kinds, Random random, Consumer<String> log) {
        this.testbed = testbed;
        this.kinds = kinds;
        this.random = random;
        this.log = log;
    }

    Multiset<Fault> fired() {
        return fired;
    }

    /** Inflicts one fault, or two that overlap, heals them, and gives the cluster a moment to get back to work. */
    void strike() {
        if (deck.isEmpty()) {
            deck.addAll(kinds);
            Collections.shuffle(deck, random);
        }
        List<Fault> faults = new ArrayList<>(List.of(deck.remove(0)));
        deck.stream().limit(2).filter(faults.get(0)::canBeJoinedBy).findFirst().ifPresent(second -> {
            deck.remove(second);
            faults.add(second);
        });

        // Half end within the lease, if the machine is quick. The others end around the session's end, or after it.
        Duration length = random.nextBoolean()
                ? upTo(Duration.ofSeconds(2))
                : upTo(Testbed.SESSION).plusSeconds(3);
        List<String> busy = testbed.awaitBusyAgents();
        Deque<Fault.Injury> injuries = new ArrayDeque<>();
        for (Fault fault : faults) {
            fault.inflict(testbed, busy, random).ifPresent(injury -> {
                fired.add(fault);
                injuries.push(injury);
                log.accept("%4d  %s: %s".formatted(fired.size(), fault, injury.victim()));
            });
            Uninterruptibles.sleepUninterruptibly(length.dividedBy(faults.size()));
        }
        injuries.forEach(injury -> injury.heal().run());
        testbed.awaitAgents();
        Uninterruptibles.sleepUninterruptibly(upTo(Duration.ofSeconds(1)));
    }

    private Duration upTo(Duration longest) {
        return Duration.ofMillis(random.nextLong(longest.toMillis()));
    }
}
