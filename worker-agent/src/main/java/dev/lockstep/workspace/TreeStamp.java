package dev.lockstep.workspace;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;

/** The hash of the {@link FileStamp} of everything in a folder, which shows whether a task has changed any of it. */
record TreeStamp(long sum) {
    /** Backdates what is in the folder, so that even a write within this tick of the clock shows. */
    static TreeStamp seal(Path folder) throws IOException {
        return of(folder, FileStamp::backdated);
    }

    boolean matches(Path folder) {
        try {
            return equals(of(folder, FileStamp::of));
        } catch (IOException e) {
            return false;
        }
    }

    private interface Stamper {
        FileStamp stamp(Path path) throws IOException;
    }

    /** A sum, so that the order in which folders are listed does not matter. */
    private static TreeStamp of(Path folder, Stamper stamper) throws IOException {
        long sum = 0;
        try (Stream<Path> tree = Files.walk(folder)) {
            for (Iterator<Path> paths = tree.iterator(); paths.hasNext(); ) {
                Path path = paths.next();
                sum += stamper.stamp(path).hashWith(path.toString());
            }
        } catch (UncheckedIOException e) {
            throw new IOException(e);
        }
        return new TreeStamp(sum);
    }
}
