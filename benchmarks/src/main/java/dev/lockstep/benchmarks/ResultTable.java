package dev.lockstep.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The results, as Markdown. */
final class ResultTable {
    private final List<String> lines = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private String work = "";

    /** Begins the lines of one piece of work. */
    void begin(String work) {
        this.work = work;
    }

    void add(String who, String figure) {
        add(who, figure, "", "");
    }

    void add(String who, String figure, String ratio, String target) {
        lines.add("| " + String.join(" | ", work, who, figure, ratio, target) + " |");
        work = "";
    }

    void note(String note) {
        if (!notes.contains(note)) {
            notes.add(note);
        }
    }

    String markdown() {
        return """
                | Work | Measured | Median (range) | Lockstep's ratio | Target |
                |---|---|---|---|---|
                %s

                %s""".formatted(
                        String.join("\n", lines),
                        notes.stream().map(note -> "- " + note + "\n").collect(Collectors.joining()));
    }

    static String target(String target, boolean met) {
        return target + (met ? ": met" : ": **missed**");
    }

    static String ratio(double ratio) {
        return number(ratio) + "×";
    }

    /** To about three digits. */
    static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }

    static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }
}
