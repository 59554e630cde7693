package dev.lockstep.spec;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import dev.lockstep.spec.syntax.Problems;
import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;

/** The likely mistakes in a valid job file. Those about resources depend on what the workers declare. */
public final class Warnings {
    private static final List<String> BUILT_IN = List.of(Resources.SLOTS, Resources.MEMORY, Resources.GPU);

    /** What other schedulers call the built-in resources. */
    private static final Map<String, String> SYNONYMS = Map.of(
            Resources.SLOTS, "(n|num|v)?_?(cpu|core|thread|proc|processor)s?(_per_task)?",
            Resources.MEMORY, "(mem|memory|ram|vmem)(_?[kmg]i?b)?",
            Resources.GPU, "(n|num|nvidia.com/)?_?gpus?(_per_task)?");

    private final List<Problem> fileWarnings;

    /** By name, where the file first asks for each resource that agents have only with {@code --resource}. */
    private final Map<String, Problem> resources;

    Warnings(List<Problem> fileWarnings, Map<String, Problem> resources) {
        this.fileWarnings = fileWarnings;
        this.resources = resources;
    }

    /** The line for a terminal. */
    public static String describe(Problem warning) {
        return new Problem(warning.file(), warning.line(), warning.column(), "warning: " + warning.message())
                .toString();
    }

    /** The warnings that can be given without a cluster, in the order of the file. */
    public List<Problem> ofTheFile() {
        return with(name -> builtInLike(name)
                .map(meant -> Wording.quote(name) + " is not a built-in resource, so tasks wait for an agent with "
                        + option(name) + Wording.didYouMean(meant)));
    }

    /**
     * The warnings for a cluster. {@code declaredResources} is called only if the job asks for a resource that agents
     * must declare.
     */
    public List<Problem> onCluster(Supplier<Set<String>> declaredResources) {
        Set<String> declared = new TreeSet<>(resources.isEmpty() ? Set.of() : declaredResources.get());
        return with(name -> declared.contains(name)
                ? Optional.empty()
                : Optional.of("no registered worker declares the resource " + Wording.quote(name)
                        + ", so tasks wait for an agent with " + option(name)
                        + builtInLike(name)
                                .or(() -> Wording.nearest(name, declared))
                                .map(Wording::didYouMean)
                                .orElse("")));
    }

    private List<Problem> with(Function<String, Optional<String>> ofResource) {
        List<Problem> all = new ArrayList<>(fileWarnings);
        resources.forEach((name, at) -> ofResource
                .apply(name)
                .ifPresent(message -> all.add(new Problem(at.file(), at.line(), at.column(), message))));
        return all.stream().sorted(Problems.BY_POSITION).toList();
    }

    private static String option(String resource) {
        return "--resource " + Text.shellWord(resource + (resource.equals(Resources.GPU) ? "=IDS" : "=N"));
    }

    private static Optional<String> builtInLike(String name) {
        String word = name.toLowerCase(Locale.ROOT).replace('-', '_');
        // 'gpu' is not suggested by spelling, because real resources such as 'tpu' differ from it by one letter.
        return BUILT_IN.stream()
                .filter(builtIn -> word.matches(SYNONYMS.getOrDefault(builtIn, builtIn)))
                .findFirst()
                .or(() -> Wording.nearest(name, List.of(Resources.SLOTS, Resources.MEMORY)))
                .filter(builtIn -> !builtIn.equals(name));
    }
}
