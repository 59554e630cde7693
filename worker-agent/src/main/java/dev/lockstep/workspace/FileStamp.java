package dev.lockstep.workspace;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;

/** The attributes of a file or a folder that show whether a task has changed it. */
record FileStamp(Map<String, Object> attributes) {
    /** No program can set {@code ctime}, so it reveals a write even if the modification time was reset. */
    private static final String ATTRIBUTES = "unix:ino,mode,nlink,size,lastModifiedTime,ctime";

    static FileStamp of(Path path) throws IOException {
        return new FileStamp(Files.readAttributes(path, ATTRIBUTES, LinkOption.NOFOLLOW_LINKS));
    }

    boolean isEmpty() {
        return Long.valueOf(0).equals(attributes.get("size"));
    }

    /** False if the path is gone or cannot be read. */
    boolean matches(Path path) {
        try {
            return equals(of(path));
        } catch (IOException e) {
            return false;
        }
    }
}
