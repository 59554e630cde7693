package dev.lockstep.files;

/** The progress of one movement of files. Only the thread that moves them uses it, and calls its observer. */
public final class Transfer {
    private final Observer observer;
    private long done;
    private long total;

    /** Shows a transfer, and decides whether it goes on. It ends it by throwing. */
    public interface Observer {
        Observer NONE = (done, total) -> {};

        /** Starts a transfer that is shown with these words, such as "fetching". */
        default Transfer begin(String activity) {
            return new Transfer(this);
        }

        /** Called several times a second, also while nothing moves. */
        void onProgress(long doneBytes, long totalBytes);

        /** Some files cannot be read just now. If this returns, they are tried again. */
        default void onUnavailable(FilesUnavailableException failure) {
            throw failure;
        }
    }

    public Transfer(Observer observer) {
        this.observer = observer;
    }

    /** Adds to the bytes that are to be moved. */
    public void expect(long bytes) {
        total += bytes;
    }

    public void advance(long bytes) {
        done += bytes;
        report();
    }

    /** Gives the observer its turn. */
    public void report() {
        observer.onProgress(Math.min(done, total), total);
    }

    void onUnavailable(FilesUnavailableException failure) {
        observer.onUnavailable(failure);
    }
}
