package dev.lockstep.job.state;

import dev.lockstep.job.definition.Settings;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What {@code lockstep set} has changed of a job.
 *
 * @param ofPhases by name; each replaces what it has of {@code ofJob}
 */
public record Overrides(Settings ofJob, Map<String, Settings> ofPhases) {
    public static final Overrides NONE = new Overrides(Settings.NONE, Map.of());

    /** Bounds the job's record. */
    public static final int MOST_PHASES = 100;

    /** With no {@code phase}, the settings apply to all, whatever was set for single ones before. */
    public Overrides with(@Nullable String phase, Settings settings) {
        Map<String, Settings> changed = new TreeMap<>(ofPhases);
        if (phase == null) {
            changed.replaceAll((name, own) -> own.updatedBy(settings));
        } else {
            changed.merge(phase, settings, Settings::updatedBy);
        }
        return new Overrides(phase == null ? ofJob.updatedBy(settings) : ofJob, changed);
    }

    public Settings of(String phase) {
        return ofJob.updatedBy(ofPhases.getOrDefault(phase, Settings.NONE));
    }
}
