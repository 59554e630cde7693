package dev.lockstep.benchmarks.measure;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The results, as Markdown. */
public final class ResultTable {
    private final List<String> lines = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private String work = "";

    /** Begins the lines of one piece of work. */
    public void begin(String work) {
        this.work = work;
    }

    public void add(String who, String figure) {
        add(who, figure, "", "");
    }

    public void add(String who, String figure, String ratio, String target) {
        lines.add("| " + String.join(" | ", work, who, figure, ratio, target) + " |");
        work = "";
    }

    public void note(String note) {
        if (!notes.contains(note)) {
            notes.add(note);
        }
    }

    public String markdown() {
        return """
                | Work | Measured | Median (range) | Lockstep's ratio | Target |
                |---|---|---|---|---|
                %s

                %s""".formatted(
                        String.join("\n", lines),
                        notes.stream().map(note -> "- " + note + "\n").collect(Collectors.joining()));
    }

    public static String target(String target, boolean met) {
        return target + (met ? ": met" : ": **missed**");
    }

    public static String ratio(double ratio) {
        return number(ratio) + "×";
    }

    /** To about three digits. */
    public static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }

    public static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }
}
