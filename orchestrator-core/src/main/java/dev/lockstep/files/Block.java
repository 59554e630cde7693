package dev.lockstep.files;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One blob of a set, and the pieces that lie in it, in order. A block without bytes has no stored blob. */
record Block(HashCode blob, List<Piece> pieces) {
    int length() {
        return pieces.stream().mapToInt(Piece::length).sum();
    }

    void writeTo(DataOutput out) throws IOException {
        out.write(blob.asBytes());
        out.writeInt(pieces.size());
        for (Piece piece : pieces) {
            piece.writeTo(out);
        }
    }

    /** Reads blocks up to the end of the stream. */
    static List<Block> readAll(DataInputStream in) throws IOException {
        List<Block> blocks = new ArrayList<>();
        while (in.available() > 0) {
            HashCode blob = Blob.readHash(in);
            List<Piece> pieces = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                pieces.add(Piece.read(in));
            }
            blocks.add(new Block(blob, pieces));
        }
        return blocks;
    }

    int firstFile() {
        return pieces.get(0).file();
    }

    int lastFile() {
        return pieces.get(pieces.size() - 1).file();
    }
}
