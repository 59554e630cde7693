package dev.lockstep.spec;

import com.google.common.math.LongMath;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.Matrix;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.Keys;
import dev.lockstep.spec.syntax.Section;
import dev.lockstep.spec.syntax.Value;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads the keys that say which tasks a phase has. */
final class FanOutReader {
    private static final List<String> KEYS = List.of(
            "count",
            "range",
            "items",
            "items_file",
            "items_table",
            "items_from",
            "each_file",
            "each_file_from",
            "follows",
            "tasks",
            "each_worker");

    /** A placeholder for a fan-out that is invalid or needs an unset parameter. Its size of 0 passes every check. */
    private static final FanOut UNKNOWN = new FanOut.Count(0);

    private final Parameters parameters;
    private final PathReader paths;
    private final Map<String, Bytes> items = new LinkedHashMap<>();
    private final Map<String, Submission.Upload> uploads = new LinkedHashMap<>();
    private long rangeBytes;

    FanOutReader(Parameters parameters, PathReader paths) {
        this.parameters = parameters;
        this.paths = paths;
    }

    /** The listed items of the phases read so far, by phase. */
    Map<String, Bytes> items() {
        return Collections.unmodifiableMap(items);
    }

    /** The files of the {@code each_file} keys read so far, as in {@link Submission#uploads}. */
    Map<String, Submission.Upload> uploads() {
        return Collections.unmodifiableMap(uploads);
    }

    FanOut read(Section phase, String name, List<String> shell) {
        List<Value> chosen = chosen(phase::own);
        if (chosen.isEmpty()) {
            chosen = chosen(phase::get);
        }
        if (chosen.isEmpty()) {
            return new FanOut.Count(1);
        }
        for (Value second : chosen.subList(1, chosen.size())) {
            second.reportKey(
                    "'" + second.key() + "' cannot go with '" + chosen.get(0).key() + "': a phase has one fan-out");
        }
        List<FanOut> all =
                chosen.stream().map(value -> read(value, name, shell)).toList();
        return all.get(0);
    }

    /** The fan-out keys that are in use, in the order of the file. */
    private static List<Value> chosen(Function<String, Value> lookUp) {
        return KEYS.stream()
                .map(lookUp)
                .filter(value ->
                        value.key().equals("each_worker") ? value.flag().orElse(false) : value.isPresent())
                .sorted(Comparator.comparingInt(
                        value -> value.keyNode().getStartMark().getIndex()))
                .toList();
    }

    private FanOut read(Value value, String phase, List<String> shell) {
        return switch (value.key()) {
            case "count" ->
                parameters
                        .integer(value, 0, Limits.TASKS)
                        .<FanOut>map(FanOut.Count::new)
                        .orElse(UNKNOWN);
            case "range" -> range(value).map(list -> listed(value, phase, list)).orElse(UNKNOWN);
            case "items" -> listed(value, phase, ItemList.of(texts(value)));
            case "items_file", "items_table" ->
                paths.storedFanOut(value, phase).orElseGet(() -> fromFile(value, phase));
            case "items_from" -> value.text().<FanOut>map(FanOut.ItemsFrom::new).orElse(UNKNOWN);
            case "each_file" -> paths.storedFanOut(value, phase).orElseGet(() -> eachFile(value, phase));
            case "each_file_from" ->
                value.text().<FanOut>map(FanOut.FilesFrom::new).orElse(UNKNOWN);
            case "follows" ->
                OrderReader.followed(value).<FanOut>map(FanOut.Follows::new).orElse(UNKNOWN);
            case "tasks" -> tasks(value, shell);
            default -> new FanOut.EachWorker();
        };
    }

    private Optional<ItemList> range(Value value) {
        if (value.isList()) {
            return value.refuse("takes no brackets; write it as in 'range: 1-100', or list values in 'items'");
        }
        return parameters.resolve(value).flatMap(resolved -> {
            LikelyMistakes.checkRange(resolved);
            return resolved.asNumberKeepingZeros().parsed(text -> expand(NumberRange.parse(text)));
        });
    }

    /** The limit is for the whole job, since otherwise a short file with many ranges could fill any heap. */
    private ItemList expand(NumberRange range) {
        if (rangeBytes + range.bytes() > Limits.PHASE_DATA_BYTES) {
            throw new RefusedException("written out, the job's ranges are over the limit of "
                    + Text.size(Limits.PHASE_DATA_BYTES) + "; use 'count' with $LOCKSTEP_INDEX, which stores no items");
        }
        rangeBytes += range.bytes();
        return range.items();
    }

    private FanOut fromFile(Value path, String phase) {
        Optional<ItemList> list = path.key().equals("items_table") ? paths.table(path) : paths.items(path);
        if (list.isPresent() && list.get().count() == 0) {
            path.warn("this file has no items, so phase " + Wording.quote(phase) + " will succeed without a task");
        }
        return listed(path, phase, list.orElse(ItemList.EMPTY));
    }

    private FanOut eachFile(Value pattern, String phase) {
        FileGlob.Matches found = paths.matching(pattern).orElse(null);
        if (found == null) {
            return UNKNOWN;
        }
        if (found.items().count() == 0) {
            pattern.warn("no file in the job's folder matches " + Wording.quote(found.glob()) + ", so phase "
                    + Wording.quote(phase) + " will succeed without a task");
        } else {
            uploads.put(
                    Submission.eachFileOf(phase),
                    new Submission.Upload(found.items().content(), found.bytes()));
        }
        items.put(phase, found.items().content());
        return found.items().fanOut(found.glob());
    }

    private FanOut listed(Value source, String phase, ItemList list) {
        if (list.columns().isEmpty()) {
            LikelyMistakes.checkItems(source, phase, list.content());
        } else {
            LikelyMistakes.checkTable(source, list);
        }
        items.put(phase, list.content());
        return list.fanOut(null);
    }

    private static List<String> texts(Value list) {
        List<String> texts = new ArrayList<>();
        List<Value> entries = list.list();
        LikelyMistakes.checkList(entries);
        for (Value entry : entries) {
            if (entry.isBlank()) {
                entry.refuse("has an empty entry; write \"\" if that is meant");
            }
            entry.anyText().ifPresent(texts::add);
        }
        return Collections.unmodifiableList(texts);
    }

    private static FanOut tasks(Value list, List<String> shell) {
        Set<String> names = new HashSet<>();
        List<FanOut.NamedTask> tasks = new ArrayList<>();
        for (Value entry : list.list()) {
            Section task = new Section(entry, Keys.TASK);
            Optional<String> name = task.required("name").parsed(Names::plain);
            if (name.isPresent() && !names.add(name.get())) {
                task.get("name").report("another task of this phase is named " + Wording.quote(name.get()));
            }
            Command command = CommandReader.run(task.required("run"), shell);
            tasks.add(new FanOut.NamedTask(name.orElse(""), command, Names.variables(task.get("env"))));
        }
        return new FanOut.Tasks(List.copyOf(tasks));
    }

    static Matrix matrix(Section phase, FanOut fanOut) {
        if (fanOut instanceof FanOut.Follows) {
            if (phase.own("matrix").isPresent()) {
                phase.own("matrix")
                        .reportKey("'matrix' cannot go with 'follows'; put it on the first phase of the chain,"
                                + " whose variables every follower gets");
            }
            return Matrix.NONE;
        }
        if (fanOut instanceof FanOut.Tasks || fanOut instanceof FanOut.EachWorker) {
            if (phase.own("matrix").isPresent()) {
                String other = fanOut instanceof FanOut.Tasks ? "tasks" : "each_worker";
                phase.own("matrix").reportKey("'matrix' cannot go with '" + other + "'");
            }
            return Matrix.NONE;
        }
        List<Matrix.Axis> axes = new ArrayList<>();
        long tasks = Math.max(1, knownSize(fanOut));
        for (Value axis : Names.entries(phase.get("matrix"), Names::variable).values()) {
            if (axis.key().equals("ITEM") && !(fanOut instanceof FanOut.Count)) {
                axis.reportKey("ITEM already holds each task's item; give this variable another name");
            }
            if (fanOut instanceof FanOut.Listed listed && listed.columns().contains(axis.key())) {
                axis.reportKey(axis.key() + " is a column of the table; give this variable another name");
            }
            List<String> values = texts(axis);
            axes.add(new Matrix.Axis(axis.key(), values));
            tasks = LongMath.saturatedMultiply(tasks, Math.max(1, values.size()));
        }
        if (tasks > Limits.TASKS) {
            phase.get("matrix")
                    .reportKey("'matrix' takes the phase over the limit of " + Text.count(Limits.TASKS, "task"));
            return Matrix.NONE;
        }
        return new Matrix(List.copyOf(axes));
    }

    private static int knownSize(FanOut fanOut) {
        if (fanOut instanceof FanOut.Count count) {
            return count.count();
        }
        return fanOut instanceof FanOut.Listed listed ? listed.count() : 1;
    }
}
