package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.SizedContent;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FolderTemplateTest {
    @TempDir
    Path root;

    private FolderTemplate template;

    @BeforeEach
    void fill() throws IOException {
        template = new FolderTemplate(new Scratch(root), "inputs");
        template.nextContent().write("1\n2\n3\n".getBytes(UTF_8));
        template.endFile("list");
        template.endFile("list.failed");
    }

    private static void runIn(Path folder, String script) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("bash", "-ec", script)
                        .directory(folder.toFile())
                        .start()
                        .waitFor())
                .isZero();
    }

    private static void assertIntact(FolderTemplate.Copy copy) throws IOException {
        assertThat(Folders.list(copy.folder()))
                .map(file -> file.getFileName().toString())
                .containsExactlyInAnyOrder("list", "list.failed");
        assertThat(copy.folder().resolve("list")).content().isEqualTo("1\n2\n3\n");
        assertThat(copy.folder().resolve("list.failed")).isEmptyFile();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sed -i 1d list", "mv list list.failed", "rm list", "rm -r \"$PWD\"", "echo 4 >> list", ": > list",
                        "echo 9 1<> list",
                "echo x > list.failed", "touch new", "mkdir new", "chmod 0 list", "chmod 500 .", "ln list ../kept",
                        "ln -sf /dev/null list"
            })
    void aChangeToOneCopyAffectsNoConcurrentOrLaterAttempt(String change) throws Exception {
        FolderTemplate.Copy changed = template.take();
        FolderTemplate.Copy concurrent = template.take();
        runIn(changed.folder(), change);
        template.release(changed);
        FolderTemplate.Copy after = template.take();

        assertIntact(concurrent);
        assertIntact(after);
        assertThat(changed.folder()).doesNotExist();
    }

    @Test
    void anUnchangedCopyIsReusedAndIsDeletedWithItsTemplate() throws Exception {
        FolderTemplate.Copy first = template.take();
        runIn(first.folder(), "ls; cat list list.failed");
        template.release(first);

        assertThat(template.take()).isSameAs(first);
        template.delete();
        template.release(first);
        assertThat(first.folder()).doesNotExist();
    }

    @Test
    void anOverwrittenFileHoldsOnlyItsLatestContentAndItsCopyIsReused() throws IOException {
        FolderTemplate.Copy copy = template.take();
        for (String content : List.of("a longer text\n", "short\n", "", "", "again\n")) {
            template.overwrite(copy, "list.failed", SizedContent.of(Bytes.of(content)));

            assertThat(copy.folder().resolve("list.failed")).content().isEqualTo(content);
            template.release(copy);
            assertThat(template.take()).isSameAs(copy);
        }
    }

    @Test
    void aCopyIsDeletedIfItsNewContentBreaksOff() throws IOException {
        FolderTemplate.Copy copy = template.take();
        SizedContent broken = new SizedContent(2, out -> {
            out.write('x');
            throw new UnreachableException("the connection is down", null);
        });

        assertThatExceptionOfType(UnreachableException.class)
                .isThrownBy(() -> template.overwrite(copy, "list", broken));
        assertThat(copy.folder()).doesNotExist();
    }
}
