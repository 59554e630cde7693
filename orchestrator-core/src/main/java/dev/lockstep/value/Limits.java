package dev.lockstep.value;

/** The documented limits. Exceeding one causes a refusal that names it. */
public final class Limits {
    public static final int KIB = 1024;
    public static final int MIB = 1024 * KIB;

    public static final int JOB_FILE_BYTES = 4 * MIB;
    public static final int PHASES = 10_000;

    /** Of one job at once. Further phases whose needs are met wait their turn. */
    public static final int OPEN_PHASES = 1_000;

    /** Past this many in all, a job that has an open phase opens no other. */
    public static final int OPEN_PHASES_IN_CLUSTER = 10_000;

    public static final int TASKS = 10_000_000;
    /** Limited because all of a gang's offers are written in one transaction. */
    public static final int GANG_MEMBERS = 1_000;
    /** The phases that name one phase in {@code follows}. Each is updated with every result of that phase. */
    public static final int FOLLOWERS = 16;
    /** One item or variable. */
    public static final int VALUE_BYTES = 64 * KIB;
    /** The items, or the output, of one phase. */
    public static final int PHASE_DATA_BYTES = 64 * MIB;

    /** A job's {@code files} that compress to this much are stored in ZooKeeper. */
    public static final int FILES_BYTES = 16 * MIB;

    public static final long LARGE_FILES_BYTES = 10L * KIB * MIB;

    /** The files and folders of one task's artifacts, or of one {@code each_file}. */
    public static final int FILE_SET_ENTRIES = 1_000_000;

    public static final long FILE_SET_BYTES = (long) MIB * MIB;
    /** The longest name of a job, an id, a phase, a worker, a gate, a lock, a barrier or a config key. */
    public static final int NAME_CHARACTERS = 128;
    /** A task fails when it has lost this many workers. */
    public static final int LOSSES = 3;
    /** A task also fails after this many losses that it cannot have caused, such as clean restarts of its agent. */
    public static final int INTERRUPTIONS = 20;

    private Limits() {}
}
