package dev.lockstep.cli.validate;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.common.Table;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.spec.JobFile;
import dev.lockstep.spec.Plan;
import dev.lockstep.spec.Warnings;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import dev.lockstep.value.Assignments;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep validate}. A wrong file does not stop the others from being checked. */
@Command(name = "validate", description = "Check job files and print their plans. Runs nothing and needs no cluster.")
public final class ValidateCommand extends Subcommand {
    @Parameters(paramLabel = "FILE", arity = "1..*", description = "A job file, or - for standard input.")
    private List<String> files;

    @Option(
            names = {"-p", "--param"},
            paramLabel = "K=V",
            description = "Sets one of the job's params. May be repeated.")
    private List<String> assignments = new ArrayList<>();

    /** The JSON for one file. A problem's line is 0 if the file could not be read at all. */
    record FileReport(
            String file,
            boolean valid,
            List<Problem> problems,
            List<Problem> warnings,
            @Nullable PlanView plan,
            @JsonIgnore @Nullable JobSpec job) {}

    @Override
    protected int execute() {
        Map<String, String> params = Assignments.parse("-p", assignments);
        List<FileReport> reports =
                files.stream().map(file -> check(file, params)).toList();
        report(reports, () -> {
            String separator = "";
            for (FileReport report : reports) {
                if (report.plan() != null && report.job() != null) {
                    terminal().print(separator);
                    print(report.file(), report.plan());
                    printGraph(report.job());
                    separator = "\n";
                }
            }
        });
        return reports.stream().allMatch(FileReport::valid) ? ExitCode.SUCCESS : ExitCode.REFUSED;
    }

    private FileReport check(String file, Map<String, String> params) {
        String name = file.equals("-") ? "stdin" : file;
        try {
            Plan plan = file.equals("-")
                    ? JobFile.plan(System.in, name, Path.of(""), params)
                    : JobFile.plan(Path.of(file), params);
            List<Problem> warnings = plan.warnings().ofTheFile();
            warnings.forEach(warning -> terminal().note(Warnings.describe(warning)));
            return new FileReport(
                    name,
                    true,
                    List.of(),
                    warnings,
                    PlanView.of(plan, Instant.now()),
                    plan.submission().spec());
        } catch (InvalidJobFileException e) {
            terminal().note(String.valueOf(e.getMessage()));
            return new FileReport(name, false, e.problems(), List.of(), null, null);
        } catch (RefusedException e) {
            terminal().note("lockstep: " + e.getMessage());
            return new FileReport(
                    name,
                    false,
                    List.of(new Problem(name, 0, 0, String.valueOf(e.getMessage()))),
                    List.of(),
                    null,
                    null);
        }
    }

    private void print(String file, PlanView plan) {
        List<String> lines = new ArrayList<>();
        lines.add(file + " is valid: job " + plan.name() + ", "
                + Text.count(plan.phases().size(), "phase"));
        plan.params().forEach((name, value) -> lines.add("  " + name + "=" + Text.abbreviate(value, 100)));
        plan.requiredParams().forEach(name -> lines.add("  needs -p " + name + "=VALUE"));
        plan.notes().forEach(note -> lines.add("  " + note));
        plan.nextRuns().forEach(run -> lines.add("  runs at " + run));
        lines.forEach(line -> terminal().print(Text.printable(line) + "\n"));
        terminal().print("\n");

        Table table = new Table("PHASE", "TASKS", "RULES");
        for (PlanView.Phase phase : plan.phases()) {
            plan.loops().stream()
                    .filter(loop -> loop.phases().get(0).equals(phase.name()))
                    .forEach(loop -> table.add(loop.name(), "loop", loop.summary()));
            String indent = phase.loop() == null ? "" : "  ";
            table.add(indent + phase.name(), phase.fanOut(), String.join(", ", phase.rules()));
        }
        table.printTo(terminal());
        plan.phases().forEach(this::printFirstRow);
    }

    private void printFirstRow(PlanView.Phase phase) {
        if (phase.firstRow() != null) {
            terminal().print("\nThe first row of " + phase.name() + ":\n");
            phase.firstRow()
                    .forEach((variable, cell) -> terminal()
                            .print(Text.printable("  " + variable + "=" + Text.abbreviate(cell, 100)) + "\n"));
        }
    }

    private void printGraph(JobSpec job) {
        if (job.isGraph()) {
            terminal().print("\n");
            GraphTable.of(job).printTo(terminal());
        }
    }
}
