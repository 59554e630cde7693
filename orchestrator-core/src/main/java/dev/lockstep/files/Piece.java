package dev.lockstep.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.stream.Stream;

/**
 * A folder, a file, or a part of a large file, as a manifest lists it.
 *
 * @param name relative to the set's folder
 * @param file the file's number in the set, from 0; for a folder, that of the next file
 * @param size of the whole file
 * @param position of this piece in the file
 * @param hash of this piece's bytes
 */
public record Piece(String name, Kind kind, int file, long size, long position, int length, HashCode hash) {
    /** What it is a piece of. */
    public enum Kind {
        FOLDER('d'),
        FILE('f'),
        EXECUTABLE('x');

        private final byte code;

        Kind(char code) {
            this.code = (byte) code;
        }

        /** How it is stored. */
        public byte code() {
            return code;
        }

        public static Kind of(byte code) {
            return Stream.of(values())
                    .filter(kind -> kind.code == code)
                    .findAny()
                    .orElseThrow();
        }
    }

    public boolean isFolder() {
        return kind == Kind.FOLDER;
    }

    boolean isLast() {
        return position + length == size;
    }

    boolean isWhole() {
        return length == size;
    }

    void writeTo(DataOutput out) throws IOException {
        byte[] bytes = name.getBytes(UTF_8);
        out.writeShort(bytes.length);
        out.write(bytes);
        out.writeByte(kind.code());
        out.writeInt(file);
        out.writeLong(size);
        out.writeLong(position);
        out.writeInt(length);
        out.write(hash.asBytes());
    }

    static Piece read(DataInput in) throws IOException {
        byte[] name = new byte[in.readUnsignedShort()];
        in.readFully(name);
        return new Piece(
                new String(name, UTF_8),
                Kind.of(in.readByte()),
                in.readInt(),
                in.readLong(),
                in.readLong(),
                in.readInt(),
                Blob.readHash(in));
    }
}
