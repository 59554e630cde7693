package dev.lockstep.spec;

import dev.lockstep.cron.Cron;
import dev.lockstep.job.definition.FirstFormatCron;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.definition.ScheduleSpec.CatchUp;
import dev.lockstep.job.definition.ScheduleSpec.Overlap;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.Document;
import dev.lockstep.spec.syntax.Keys;
import dev.lockstep.spec.syntax.Problems;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.Node;

/** Reads the top level of one job file. */
final class JobReader {
    private final String file;
    private final @Nullable Path folder;
    private final Problems problems;
    private final Document document;
    private final Section job;
    private final String name;
    private final Parameters parameters;
    private final JobFile.@Nullable Stored stored;

    JobReader(InputStream in, String file, @Nullable Path folder, Map<String, String> given, JobFile.EarlierRun earlier)
            throws IOException {
        this(in, file, folder, given, earlier, null);
    }

    /** With {@code stored}, it is that job's file, and nothing is read from the folder. */
    JobReader(
            InputStream in,
            String file,
            @Nullable Path folder,
            Map<String, String> given,
            JobFile.EarlierRun earlier,
            JobFile.@Nullable Stored stored)
            throws IOException {
        this.stored = stored;
        this.file = file;
        this.folder = folder;
        problems = new Problems(file);
        document = new Document(problems);
        Node root = document.read(in);
        Value whole = new Value("job", root, root, problems);
        if (!whole.isMap()) {
            throw problems.fatal(root.getStartMark(), "a job file must be a map with the key 'phases'");
        }
        job = new Section(whole, Keys.JOB);
        name = job.get("name")
                .parsed(Names::plain)
                .orElseGet(() -> stored == null ? stem() : stored.spec().name());
        parameters = new Parameters(job.get("params"), given, earlier.paramsOf(name));
    }

    /** The job, ready to be stored. */
    Plan complete() {
        parameters.requireAll();
        return plan();
    }

    Plan plan() {
        PathReader paths = new PathReader(folder, parameters, stored == null ? null : stored.spec());
        Map<String, String> env = env();
        PhaseReader reader = new PhaseReader(job, env.keySet(), parameters, paths);
        Section defaults = new Section(job.get("defaults"), Keys.DEFAULTS);
        reader.checkDefaults(defaults);
        PhaseList phases =
                new PhaseList(job.required("phases"), defaults, mostPhasesWithDefaults(), reader, parameters);
        Optional<PathReader.Shipment> files = stored == null ? paths.files(job.get("files")) : Optional.empty();
        Map<String, Submission.Upload> uploads = new TreeMap<>(reader.uploads());
        files.map(PathReader.Shipment::upload).ifPresent(large -> uploads.put(Submission.LARGE_FILES, large));
        JobSpec spec = new JobSpec(
                name,
                job.get("description")
                        .anyText()
                        .map(String::strip)
                        .filter(text -> !text.isEmpty())
                        .orElse(null),
                env,
                parameters.given(),
                folder == null ? null : folder.toString(),
                stored == null
                        ? files.isPresent() || phases.phases().stream().anyMatch(PhaseSpec::onEachFile)
                        : stored.spec().shipsFiles(),
                job.get("priority")
                        .integer(Integer.MIN_VALUE + 1, Integer.MAX_VALUE)
                        .orElse(0),
                job.get("timeout").timeout().orElse(null),
                job.get("schedule").isPresent() ? schedule(new Section(job.get("schedule"), Keys.SCHEDULE)) : null,
                phases.phases(),
                phases.loops(),
                stored == null
                        ? uploads.containsKey(Submission.LARGE_FILES)
                        : stored.spec().largeFiles(),
                List.copyOf(parameters.values().keySet()));
        problems.throwIfAny();
        return new Plan(
                new Submission(
                        spec,
                        reader.items(),
                        files.map(PathReader.Shipment::archive).orElse(Bytes.EMPTY),
                        uploads,
                        Bytes.of(document.text()),
                        stored == null ? null : stored.bundle()),
                parameters.values(),
                parameters.unset(),
                phases.undecided(),
                new Warnings(problems.warnings(), reader.specialResources()));
    }

    /** Defaults are copied into every phase, so like aliases they can multiply a file's size. */
    private long mostPhasesWithDefaults() {
        Node defaults = job.get("defaults").node();
        return Limits.JOB_FILE_BYTES / (defaults == null ? 1 : document.expandedSize(defaults));
    }

    private Map<String, String> env() {
        job.get("env").entries().forEach((name, value) -> {
            if (parameters.declares(name)) {
                value.reportKey(name + " is in both 'params' and 'env'; keep one");
            }
        });
        Map<String, String> env = new LinkedHashMap<>(parameters.values());
        env.putAll(Names.variables(job.get("env")));
        return Collections.unmodifiableMap(env);
    }

    /** The file's name without its folder and extension, nor a leading dash, which would make its id look like an option. */
    private String stem() {
        String stem = file.substring(file.lastIndexOf('/') + 1).replaceFirst("(?<=.)\\.[^.]*$", "");
        String name = Text.printable(stem).replaceFirst("^[-.\\s]+", "").strip();
        return name.isEmpty() ? "job" : Text.abbreviate(name, Limits.NAME_CHARACTERS);
    }

    private @Nullable ScheduleSpec schedule(Section schedule) {
        String zone = schedule.get("timezone").parsed(JobReader::timezone).orElse("UTC");
        Value after = schedule.get("after");
        Overlap overlap =
                schedule.get("overlap").choice(Overlap.class).orElse(after.isPresent() ? Overlap.QUEUE : Overlap.SKIP);
        CatchUp catchUp = schedule.get("catch_up").choice(CatchUp.class).orElse(CatchUp.LATEST);
        if (after.isPresent()) {
            if (schedule.get("cron").isPresent()) {
                after.reportKey("'after' cannot go with 'cron'; keep one");
            }
            return after.parsed(Names::plain)
                    .flatMap(other -> other.equals(name)
                            ? after.refuse("names this job itself, which would run for ever")
                            : Optional.of(other))
                    .map(other -> new ScheduleSpec("", zone, overlap, catchUp, other))
                    .orElse(null);
        }
        return schedule.required("cron")
                .parsed(cron -> {
                    ScheduleSpec spec = new ScheduleSpec(
                            FirstFormatCron.normalize(cron.strip(), ZoneId.of(zone)), zone, overlap, catchUp, null);
                    Cron.of(spec)
                            .warnings()
                            .forEach(warning -> schedule.get("cron").warn("cron: " + warning));
                    return spec;
                })
                .orElse(null);
    }

    private static String timezone(String name) {
        try {
            return ZoneId.of(name).getId();
        } catch (DateTimeException e) {
            String hint = Wording.suggestion(name, new TreeSet<>(ZoneId.getAvailableZoneIds()));
            throw new RefusedException(
                    Wording.quote(name) + " is not a time zone such as UTC or Europe/Paris" + hint, e);
        }
    }
}
