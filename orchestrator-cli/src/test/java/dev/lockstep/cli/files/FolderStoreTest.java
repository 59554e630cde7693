package dev.lockstep.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.FolderBlobStore;
import dev.lockstep.files.TestFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderStoreTest extends BlobStoreContract {
    @TempDir
    Path folder;

    @Override
    BlobStore store() {
        return new FolderBlobStore("folder", folder);
    }

    @Override
    void damage(BlobId blob) throws IOException {
        TestFiles.flipByte(folder.resolve(blob.key()));
    }

    @Test
    void whatElseIsInASharedFolderIsNotListed() throws IOException {
        store().put(set, blob);
        TestFiles.write(folder.resolve("lost+found/x"), new byte[1]);
        TestFiles.write(folder.resolve(set.key() + "/1234.part"), new byte[1]);
        assertThat(store().owners()).containsExactly(owner);
        assertThat(list(owner)).containsOnlyKeys(id);
    }
}
