package dev.lockstep.job.definition;

import java.util.List;

/** The value of {@code needs}: earlier phases or loops. It is a record so that an empty list differs from none. */
public record Needs(List<String> names) {}
