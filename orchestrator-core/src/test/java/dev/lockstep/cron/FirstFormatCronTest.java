package dev.lockstep.cron;

import static org.assertj.core.api.Assertions.assertThat;

import com.cronutils.model.definition.CronDefinition;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.value.RefusedException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Compares the parser with cron-utils as format 1 configured it: each line must keep its meaning, or else require
 * format 2.
 */
class FirstFormatCronTest {
    private static final CronDefinition SIX_FIELDS = CronDefinitionBuilder.defineCron()
            .withSeconds()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withMinutes()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withHours()
            .withValidRange(0, 23)
            .withStrictRange()
            .and()
            .withDayOfMonth()
            .withValidRange(1, 31)
            .withStrictRange()
            .and()
            .withMonth()
            .withValidRange(1, 12)
            .withStrictRange()
            .and()
            .withDayOfWeek()
            .withValidRange(0, 7)
            .withMondayDoWValue(1)
            .withIntMapping(7, 0)
            .withStrictRange()
            .and()
            .instance();

    private static final List<List<String>> VALUES = Stream.of(
                    "0 1 05 30 59 60",
                    "0 1 05 30 59 60",
                    "0 1 02 12 23 24",
                    "1 2 15 28 29 30 31 32 l 15w",
                    "1 2 6 11 12 jan feb may dec june",
                    "0 1 2 5 6 7 sun mon fri sat sunday 5l 1#2")
            .map(words -> List.of(words.split(" ")))
            .toList();

    private final Random random = new Random(1);
    private final List<String> differences = new ArrayList<>();
    private int same;

    @Test
    void generatedLines() {
        int lines = Integer.getInteger("cron.lines", 3_000);
        for (int count = 0; count < lines; count++) {
            compare(IntStream.range(0, 6).mapToObj(this::field).collect(Collectors.joining(" ")));
        }
        assertThat(differences).isEmpty();
        assertThat(same).isGreaterThan(lines / 5);
    }

    @Test
    void everyRangeAndStepOfWeekdays() {
        List<String> days = List.of("0 1 2 3 4 5 6 7 sun mon sat".split(" "));
        for (String step : List.of("", "/1", "/2", "/3", "/6", "/7", "/8")) {
            compare("0 0 0 * * *" + step);
            for (String first : days) {
                compare("0 0 0 * * " + first + step);
                days.forEach(last -> compare("0 0 0 * * " + first + "-" + last + step));
            }
        }
        assertThat(differences).isEmpty();
        assertThat(same).isGreaterThan(300);
    }

    private void compare(String line) {
        Optional<ExecutionTime> old = readAsFormat1(line);
        ScheduleSpec spec = new ScheduleSpec(line, "UTC", ScheduleSpec.Overlap.SKIP, ScheduleSpec.CatchUp.LATEST, null);
        Cron cron;
        try {
            cron = Cron.of(spec);
        } catch (RefusedException e) {
            old.ifPresent(times -> differences.add(line + " is refused now"));
            return;
        }
        assertThat(cron.warnings()).doesNotContainNull();
        JobSpec job = new JobSpec(
                "a", null, Map.of(), List.of(), null, false, 0, null, spec, List.of(), List.of(), false, List.of());
        if (Feature.of(job).contains(Feature.CRON_DIALECTS) == old.isPresent()) {
            differences.add(line + (old.isPresent() ? " needs no new format" : " would stop format 1"));
        } else if (old.isPresent()) {
            compareSlots(line, cron, old.get());
        }
    }

    private void compareSlots(String line, Cron cron, ExecutionTime old) {
        Instant at = Instant.parse("2026-01-01T00:00:00Z");
        for (int count = 0; count < 12; count++) {
            Instant slot = cron.next(at).orElseThrow();
            Optional<Instant> before =
                    old.nextExecution(at.atZone(ZoneOffset.UTC)).map(ZonedDateTime::toInstant);
            if (!before.equals(Optional.of(slot))) {
                differences.add(line + " after " + at + " is " + slot + " and was " + before);
                return;
            }
            at = slot.plusSeconds(count < 7 ? 0 : random.nextInt(10_000_000));
        }
        same++;
    }

    private static Optional<ExecutionTime> readAsFormat1(String line) {
        try {
            return Optional.of(line.replace("sun-", "0-"))
                    .filter(text -> text.matches("[a-z0-9*/, -]+"))
                    .map(text -> ExecutionTime.forCron(new CronParser(SIX_FIELDS).parse(text)))
                    .filter(times -> times.nextExecution(Instant.EPOCH.atZone(ZoneOffset.UTC))
                            .isPresent());
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            return Optional.empty();
        }
    }

    private String field(int field) {
        return switch (random.nextInt(8)) {
            case 0, 1, 2 -> term(field);
            case 3 -> term(field) + "," + term(field);
            case 4 -> field < 3 ? "0" : "*";
            default -> "*";
        };
    }

    private String term(int field) {
        String value = pick(VALUES.get(field));
        String step = "/" + pick(List.of("1", "1", "2", "2", "3", "5", "7", "12", "24", "31", "60"));
        return switch (random.nextInt(8)) {
            case 0 -> "*" + step;
            case 1 -> pick(List.of(value, value, "")) + step;
            case 2 -> value + "-" + pick(VALUES.get(field));
            case 3 -> value + "-" + pick(VALUES.get(field)) + step;
            default -> value;
        };
    }

    private String pick(List<String> words) {
        return words.get(random.nextInt(words.size()));
    }
}
