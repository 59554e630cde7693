package dev.lockstep.cli.validate;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Draws a graph with a row per node. A node keeps a column, its lane, down to the last node that depends on it.
 *
 * <pre>
 * *
 * ├─*
 * * │
 * *─┘
 * </pre>
 */
final class Lanes {
    /** More parallel lines than this cannot be followed by eye. */
    private static final int MOST_LANES = 12;

    private static final int FREE = -1;

    /**
     * The drawing for one node.
     *
     * @param below the lanes that go on past the node, for any lines that are put under it
     */
    record Row(String drawing, String below) {}

    /** By lane, the node that holds it. */
    private final List<Integer> holders = new ArrayList<>();
    /** By node, the last node that depends on it, or itself. */
    private final int[] lastDependents;

    private int previousLane = FREE;

    private Lanes(List<List<Integer>> parents) {
        lastDependents = IntStream.range(0, parents.size()).toArray();
        for (int node = 0; node < parents.size(); node++) {
            for (int parent : parents.get(node)) {
                lastDependents[parent] = node;
            }
        }
    }

    /** Takes for each node the earlier nodes that it depends on. Gives nothing if the drawing would be too wide. */
    static Optional<List<Row>> draw(List<List<Integer>> parents) {
        Lanes lanes = new Lanes(parents);
        List<Row> rows = new ArrayList<>();
        for (List<Integer> ofNode : parents) {
            rows.add(lanes.add(rows.size(), ofNode));
            if (lanes.holders.size() > MOST_LANES) {
                return Optional.empty();
            }
        }
        return Optional.of(rows);
    }

    private Row add(int node, List<Integer> parents) {
        NavigableSet<Integer> joined =
                parents.stream().map(holders::indexOf).collect(Collectors.toCollection(TreeSet::new));
        int own = joined.stream().filter(lane -> endsAt(lane, node)).findFirst().orElseGet(this::freeLane);
        joined.add(own);
        StringBuilder drawing = new StringBuilder();
        StringBuilder below = new StringBuilder();
        holders.set(own, node);
        for (int lane = 0; lane < holders.size(); lane++) {
            drawing.append(lane == own ? '*' : symbol(lane, joined, node));
            drawing.append(joined.first() <= lane && lane < joined.last() ? '─' : ' ');
            if (endsAt(lane, node)) {
                holders.set(lane, FREE);
            }
            below.append(holders.get(lane) == FREE ? "  " : "│ ");
        }
        previousLane = own;
        return new Row(drawing.toString().stripTrailing(), below.toString().stripTrailing());
    }

    private boolean endsAt(int lane, int node) {
        return holders.get(lane) != FREE && lastDependents[holders.get(lane)] == node;
    }

    /** Not the lane of the row above, because a node directly under another reads as depending on it. */
    private int freeLane() {
        for (int lane = 0; lane < holders.size(); lane++) {
            if (holders.get(lane) == FREE && lane != previousLane) {
                return lane;
            }
        }
        holders.add(FREE);
        return holders.size() - 1;
    }

    private char symbol(int lane, NavigableSet<Integer> joined, int node) {
        boolean between = joined.first() < lane && lane < joined.last();
        if (holders.get(lane) == FREE) {
            return between ? '─' : ' ';
        }
        if (!joined.contains(lane)) {
            return '│';
        }
        if (endsAt(lane, node)) {
            return between ? '┴' : '┘';
        }
        if (between) {
            return '┼';
        }
        return lane == joined.first() ? '├' : '┤';
    }
}
