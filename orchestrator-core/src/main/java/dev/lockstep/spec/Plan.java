package dev.lockstep.spec;

import dev.lockstep.job.definition.Submission;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A job file that has no mistakes, though it may still need parameters before it can run.
 *
 * @param params the parameters that have a value
 * @param unset the required parameters that were not given
 * @param undecided the phases and loops whose numbers depend on an unset parameter, and so are placeholders
 */
public record Plan(
        Submission submission,
        Map<String, String> params,
        List<String> unset,
        Set<String> undecided,
        Warnings warnings) {}
