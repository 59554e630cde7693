package dev.lockstep.client.internal;

import com.google.common.base.Strings;
import com.google.common.collect.Maps;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.store.Bundles;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a job was, and who did what to it. What a program of format 1 did not store is null or empty.
 *
 * @param source its job file, or the corrected one of its last retry
 * @param params every parameter with its value
 * @param scheduledAt the slot that it runs for
 * @param actions the latest 50, oldest first
 */
public record JobDescription(
        String id,
        String name,
        Instant submittedAt,
        @Nullable String submittedBy,
        @Nullable String scheduledAt,
        @Nullable String source,
        Map<String, String> params,
        List<JobAction> actions) {
    /** Something that a user has done to the job. {@code action} is the command's name. */
    public record JobAction(
            Instant time,
            @Nullable String by,
            String action,
            @Nullable String detail) {}

    public static JobDescription read(Tree tree, String job) {
        JobRecord record = JobLookup.find(tree, job);
        if (record.isStandIn()) {
            throw new RefusedException(
                    "job " + record.id() + " cannot be shown, since its stored record cannot be read");
        }
        JobHeader header = record.header();
        Bundles bundles = new Bundles(tree);
        JobSpec spec = bundles.spec(header.bundle().token());
        Map<String, String> params = new TreeMap<>(spec.givenParams());
        params.putAll(Maps.filterKeys(spec.env(), Set.copyOf(spec.params())::contains));
        return new JobDescription(
                record.id(),
                header.name(),
                Instant.ofEpochMilli(header.submittedAt()),
                record.auditOrNone().submittedBy(),
                header.slot() == null ? null : header.slot().time(),
                Strings.emptyToNull(bundles.source(header.bundle().token()).text()),
                params,
                record.auditOrNone().actions().stream()
                        .map(action -> new JobAction(
                                Instant.ofEpochMilli(action.at()), action.by(), action.action(), action.detail()))
                        .toList());
    }
}
