package dev.lockstep.value;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * A set of task indices, as sorted ranges, so that any number of consecutive indices takes constant space.
 *
 * @param bounds alternately the first index of a range and the one after its last
 */
public record IndexSet(List<Integer> bounds) {
    public static final IndexSet EMPTY = new IndexSet(List.of());

    public static IndexSet of(int index) {
        return range(index, index + 1);
    }

    public static IndexSet of(Collection<Integer> indices) {
        List<Integer> bounds = new ArrayList<>();
        for (int index : new TreeSet<>(indices)) {
            if (!bounds.isEmpty() && bounds.get(bounds.size() - 1) == index) {
                bounds.set(bounds.size() - 1, index + 1);
            } else {
                bounds.addAll(List.of(index, index + 1));
            }
        }
        return new IndexSet(bounds);
    }

    /** From {@code from} up to, but excluding, {@code to}. */
    public static IndexSet range(int from, int to) {
        return from < to ? new IndexSet(List.of(from, to)) : EMPTY;
    }

    public boolean isEmpty() {
        return bounds.isEmpty();
    }

    public int size() {
        int size = 0;
        for (int at = 0; at < bounds.size(); at += 2) {
            size += bounds.get(at + 1) - bounds.get(at);
        }
        return size;
    }

    public int ranges() {
        return bounds.size() / 2;
    }

    public int first() {
        return bounds.get(0);
    }

    public int last() {
        return bounds.get(bounds.size() - 1) - 1;
    }

    public boolean contains(int index) {
        int found = Collections.binarySearch(bounds, index);
        int boundsUpToIndex = found >= 0 ? found + 1 : -found - 1;
        return boundsUpToIndex % 2 == 1;
    }

    public IntStream stream() {
        return IntStream.range(0, ranges()).flatMap(at -> IntStream.range(bounds.get(2 * at), bounds.get(2 * at + 1)));
    }

    /** The lowest {@code count} indices, or all if there are fewer. */
    public IndexSet lowest(int count) {
        List<Integer> kept = new ArrayList<>();
        int wanted = count;
        for (int at = 0; at < bounds.size() && wanted > 0; at += 2) {
            int taken = Math.min(wanted, bounds.get(at + 1) - bounds.get(at));
            kept.addAll(List.of(bounds.get(at), bounds.get(at) + taken));
            wanted -= taken;
        }
        return new IndexSet(kept);
    }

    public IndexSet plus(IndexSet other) {
        return select(other, index -> contains(index) || other.contains(index));
    }

    public IndexSet minus(IndexSet other) {
        return select(other, index -> contains(index) && !other.contains(index));
    }

    /** Membership can change only at a bound of either set, so those are the only indices to ask about. */
    private IndexSet select(IndexSet other, IntPredicate wanted) {
        Set<Integer> candidates = new TreeSet<>(bounds);
        candidates.addAll(other.bounds);
        List<Integer> selected = new ArrayList<>();
        for (int bound : candidates) {
            boolean inside = selected.size() % 2 == 1;
            if (wanted.test(bound) != inside) {
                selected.add(bound);
            }
        }
        return new IndexSet(selected);
    }

    public IndexSet within(IndexSet other) {
        return select(other, index -> contains(index) && other.contains(index));
    }
}
