package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.math.LongMath;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The value of {@code range}, in the syntax of Slurm's {@code --array}. Its size is known without listing it. */
record NumberRange(List<Part> parts) {
    private static final int MOST_DIGITS = 18;
    private static final String NUMBER = "([0-9]{1," + MOST_DIGITS + "})";
    private static final Pattern PART = Pattern.compile(NUMBER + "(?: *- *" + NUMBER + "(?: *: *" + NUMBER + ")?)?");
    private static final Pattern THROTTLE = Pattern.compile("% *([0-9]{1,8})$");

    /**
     * The numbers between two commas.
     *
     * @param width shorter numbers get leading zeros
     */
    record Part(long first, long last, long step, int width) {
        long count() {
            return countUpTo(last);
        }

        private long countUpTo(long bound) {
            return bound < first ? 0 : (Math.min(bound, last) - first) / step + 1;
        }

        /** With a NUL after each number. */
        long bytes() {
            long bytes = count() * (width + 1);
            for (int digits = width; digits < MOST_DIGITS; digits++) {
                bytes += count() - countUpTo(LongMath.pow(10, digits) - 1);
            }
            return bytes;
        }
    }

    /** Throws {@link RefusedException} for wrong syntax, and for more numbers than a phase may have tasks. */
    static NumberRange parse(String text) {
        Matcher throttle = THROTTLE.matcher(text.strip());
        if (throttle.find()) {
            throw new RefusedException(Wording.quote(throttle.group()) + " is not part of a range; to limit the tasks"
                    + " that run at once, write 'parallel: " + throttle.group(1) + "' in the phase");
        }
        List<Part> parts = Splitter.on(',')
                .splitToStream(text)
                .map(part -> part(part.strip(), text))
                .toList();
        if (parts.stream().mapToLong(Part::count).reduce(0, LongMath::saturatedAdd) > Limits.TASKS) {
            throw new RefusedException(
                    Wording.quote(text) + " is over the limit of " + Text.count(Limits.TASKS, "item"));
        }
        return new NumberRange(parts);
    }

    private static Part part(String text, String whole) {
        Matcher part = PART.matcher(text);
        if (!part.matches()) {
            throw new RefusedException(
                    Wording.quote(whole) + " is not a range; write whole numbers from 0 up, of at most " + MOST_DIGITS
                            + " digits, as in 1-100, 1-100:5 for every fifth, or 1-10,20");
        }
        String from = part.group(1);
        String to = Objects.requireNonNullElse(part.group(2), from);
        long first = Long.parseLong(from);
        long last = Long.parseLong(to);
        long step = part.group(3) == null ? 1 : Long.parseLong(part.group(3));
        if (last < first) {
            throw new RefusedException(Wording.quote(text) + " counts down; write the lower number first");
        }
        if (step == 0) {
            throw new RefusedException(Wording.quote(text) + " has a step of 0; the least is 1");
        }
        return new Part(first, last, step, Math.max(paddedWidth(from), paddedWidth(to)));
    }

    private static int paddedWidth(String number) {
        return number.startsWith("0") ? number.length() : 1;
    }

    /** The most that {@link #items} takes: a number that is in several parts counts for each. */
    long bytes() {
        return parts.stream().mapToLong(Part::bytes).sum();
    }

    /** As in Slurm, the numbers ascend and each comes once. Of two spellings of a number, the shorter is kept. */
    ItemList items() {
        PriorityQueue<Part> remaining =
                new PriorityQueue<>(Comparator.comparingLong(Part::first).thenComparingInt(Part::width));
        remaining.addAll(parts);
        ByteBuffer content = ByteBuffer.allocate(Math.toIntExact(bytes()));
        int count = 0;
        long previous = -1;
        for (Part part = remaining.poll(); part != null; part = remaining.poll()) {
            if (part.first() > previous) {
                previous = part.first();
                content.put(Strings.padStart(Long.toString(previous), part.width(), '0')
                                .getBytes(US_ASCII))
                        .put((byte) 0);
                count++;
            }
            if (part.first() + part.step() <= part.last()) {
                remaining.add(new Part(part.first() + part.step(), part.last(), part.step(), part.width()));
            }
        }
        Bytes all = Bytes.wrap(content.array());
        return new ItemList(count, content.hasRemaining() ? all.slice(0, content.position()) : all);
    }
}
