package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Sandbox;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Uses the archive that {@code mvn package} has made. */
class ArchiveIT {
    private static final Path ARCHIVE = Path.of(System.getProperty("lockstep.archive"));

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void holdsOneFolderAndNoTestLibrary() {
        String top = ARCHIVE.getFileName().toString().replace(".tar.gz", "/");

        assertThat(sandbox.shell("tar -tzf '" + ARCHIVE + "'").succeeds().lines())
                .allMatch(entry -> entry.startsWith(top))
                .contains(
                        top + "README.md",
                        top + "bin/lockstep",
                        top + "job-specs/wordcount.yaml",
                        top + "completions/lockstep.bash",
                        top + "completions/_lockstep")
                .noneMatch(
                        entry -> entry.matches(".*/lib/.*(test|junit|assertj|jqwik|awaitility|archunit|selenium).*"));
    }

    @Test
    void runsAJobThroughASymlinkFromAReadOnlyPathWithASpace() {
        Result result = sandbox.shell("""
            set -e
            mkdir 'some place' texts
            tar -xzf '%s' -C 'some place' --strip-components=1
            chmod -R a+rX,a-w 'some place'
            trap "chmod -R u+w '$PWD/some place'" EXIT
            ln -s 'some place/bin/lockstep' link
            echo one two three > texts/a.md

            # Nothing is read-only for root.
            if ((EUID == 0)); then
              chown nobody .. ../home
              user=(setpriv --reuid=nobody --clear-groups)
            fi
            "${user[@]}" ./link run 'some place/job-specs/wordcount.yaml' -p DIR="$PWD/texts"
            """.formatted(ARCHIVE)).succeeds();

        assertThat(result.lines()).containsExactly("3");
        assertThat(result.err()).doesNotContainIgnoringCase("warning");
    }
}
