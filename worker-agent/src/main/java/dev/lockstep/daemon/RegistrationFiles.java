package dev.lockstep.daemon;

import dev.lockstep.job.protocol.MailboxOwner;
import dev.lockstep.store.Absences;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file for each registration of this agent, which is locked while its tasks may run. One that is not locked names a
 * registration whose tasks are dead, even if its process was killed, so nobody need wait for their grace.
 *
 * <p>A disk error is only logged. Its cost is that wait.
 */
final class RegistrationFiles {
    private static final Logger LOG = LoggerFactory.getLogger(RegistrationFiles.class);

    private final Path folder;
    private @Nullable FileChannel held;

    RegistrationFiles(Path agentFolder) {
        folder = agentFolder.resolve("registrations");
    }

    /** Declares the earlier registrations dead, and records a new one, which has no tasks yet. */
    void onRegistered(String registration, Tree tree) {
        try {
            for (Path file : list()) {
                if (isUnlocked(file) && declareDead(file.getFileName().toString(), tree)) {
                    Files.deleteIfExists(file);
                }
            }
            held = FileChannel.open(folder.resolve(registration), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            held.lock();
        } catch (IOException e) {
            LOG.debug("cannot record the registration in {}", folder, e);
        }
    }

    /** The tasks of the current registration are dead. */
    void onEnded() {
        try {
            if (held != null) {
                held.close();
            }
        } catch (IOException e) {
            LOG.debug("cannot unlock a file in {}", folder, e);
        }
    }

    private List<Path> list() throws IOException {
        try (Stream<Path> files = Files.list(Files.createDirectories(folder))) {
            return files.filter(file -> file.getFileName().toString().matches("[0-9a-f-]+"))
                    .toList();
        }
    }

    private static boolean isUnlocked(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            return channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            return false;
        }
    }

    /** Returns whether nothing is left to do for it. */
    private static boolean declareDead(String registration, Tree tree) {
        Absences absences = new Absences(tree);
        return absences.read(List.of(registration)).stream()
                        .anyMatch(absence ->
                                absence.dead() || absences.declareDead(absence, MailboxOwner.End.REGISTERED_AGAIN))
                || tree.read(Mailboxes.path(registration)).isEmpty();
    }
}
