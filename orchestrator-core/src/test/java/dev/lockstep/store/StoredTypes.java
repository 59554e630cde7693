package dev.lockstep.store;

import com.google.common.reflect.TypeToken;
import dev.lockstep.job.Invitation;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Ledger;
import dev.lockstep.job.Member;
import dev.lockstep.job.Offer;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Report;
import dev.lockstep.job.Request;
import dev.lockstep.job.ScheduleRecord;
import dev.lockstep.job.TaskResult;
import dev.lockstep.job.WorkerInfo;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The types whose JSON is in the store. */
public final class StoredTypes {
    /** Those that are the whole value of a znode, a line of a bucket, or a part of a bundle. */
    static final List<Class<?>> TOP = List.of(
            Invitation.class,
            JobRecord.class,
            JobSpec.class,
            Ledger.class,
            Member.class,
            Offer.class,
            PhaseRun.class,
            Report.class,
            Request.class,
            ScheduleRecord.class,
            TaskResult.class,
            WorkerInfo.class);

    private StoredTypes() {}

    /** Every record in them, at any depth. */
    public static Set<Class<?>> records() {
        Set<Class<?>> found = new LinkedHashSet<>();
        TOP.forEach(type -> collect(type, found));
        return found;
    }

    private static void collect(Type type, Set<Class<?>> found) {
        Class<?> raw = TypeToken.of(type).getRawType();
        if (type instanceof ParameterizedType generic) {
            Stream.of(generic.getActualTypeArguments()).forEach(argument -> collect(argument, found));
        } else if (raw.isInterface() && raw.isSealed()) {
            Stream.of(raw.getPermittedSubclasses()).forEach(kind -> collect(kind, found));
        } else if (raw.isRecord() && found.add(raw)) {
            Stream.of(raw.getRecordComponents()).forEach(field -> collect(field.getGenericType(), found));
        }
    }
}
