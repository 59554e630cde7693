package dev.lockstep.cli.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The lines that tasks write through {@code task.sh}: a record of what ran that is independent of Lockstep's own. */
public final class Journal {
    private final Sandbox sandbox;

    /** Which task of which job. */
    public record Task(String job, int round, String phase, int index) {
        @Override
        public String toString() {
            return job + " " + phase + "[" + index + "]" + (round == 0 ? "" : " of round " + round);
        }
    }

    /**
     * One start of a task. Some process of it was certainly alive from its first line in the journal to its last.
     *
     * @param starts how often a task started under this number
     * @param finished whether it did all of its work
     */
    public record Attempt(
            Task task,
            int number,
            String worker,
            int firstLine,
            int lastLine,
            int starts,
            boolean finished,
            Set<Long> pids) {
        public boolean isRunning() {
            return pids.stream().anyMatch(Sandbox::isRunning);
        }

        private Attempt followedBy(Attempt later) {
            Set<Long> all = new HashSet<>(pids);
            all.addAll(later.pids);
            return new Attempt(
                    task,
                    number,
                    worker,
                    firstLine,
                    later.lastLine,
                    starts + later.starts,
                    finished || later.finished,
                    all);
        }

        @Override
        public String toString() {
            return task + " attempt " + number + " on " + worker + " (lines " + firstLine + " to " + lastLine + ")";
        }
    }

    /** Puts {@code task.sh} beside the sandbox's job files. */
    public Journal(Sandbox sandbox) {
        this.sandbox = sandbox;
        try {
            sandbox.write("task.sh", Resources.toString(Resources.getResource(Journal.class, "task.sh"), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String text() {
        String text = sandbox.read("journal");
        return text.substring(0, text.lastIndexOf('\n') + 1);
    }

    /** A job's attempts so far, in the order in which they started. */
    public List<Attempt> attempts(String job) {
        return parse(text()).stream()
                .filter(attempt -> attempt.task().job().equals(job))
                .toList();
    }

    /** Waits until at least {@code count} of a job's attempts have started, and returns all. */
    public List<Attempt> awaitAttempts(String job, int count) {
        return Sandbox.eventually(count + " attempts of " + job).until(() -> attempts(job), all -> all.size() >= count);
    }

    public static List<Attempt> parse(String text) {
        Map<List<Object>, Attempt> attempts = new LinkedHashMap<>();
        int number = 0;
        for (String line : text.lines().toList()) {
            Attempt seen = parse(line.split(" "), ++number);
            attempts.merge(List.of(seen.task(), seen.number()), seen, Attempt::followedBy);
        }
        return List.copyOf(attempts.values());
    }

    private static Attempt parse(String[] words, int line) {
        return new Attempt(
                new Task(words[1], Integer.parseInt(words[2]), words[3], Integer.parseInt(words[4])),
                Integer.parseInt(words[5]),
                words[6],
                line,
                line,
                words[0].equals("start") ? 1 : 0,
                words[0].equals("end"),
                Set.of(Long.parseLong(words[7])));
    }
}
