package dev.lockstep.process.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import dev.lockstep.process.os.Environment;
import dev.lockstep.value.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A new process's {@code argv} and {@code envp}, in one piece of native memory: the pointers, then the text. */
final class ExecBlock implements AutoCloseable {
    /** The JVM's own environment, which all launches share. It is allocated once and never freed. */
    private static final ExecBlock INHERITED = new ExecBlock(entries(Environment.INHERITED), 0, Set.of(), null);

    private final long address;
    private final int argumentCount;
    private final long[] pointers;

    ExecBlock(List<Bytes> arguments, Map<String, Bytes> variables) {
        this(concat(arguments, entries(variables)), arguments.size(), variables.keySet(), INHERITED);
    }

    private ExecBlock(List<Bytes> strings, int argumentCount, Set<String> replaced, @Nullable ExecBlock base) {
        this.argumentCount = argumentCount;
        pointers = new long[strings.size() + 2 + (base == null ? 0 : Environment.INHERITED.size())];
        int textBytes = 0;
        for (Bytes string : strings) {
            textBytes += string.size() + 1;
        }
        long textOffset = (long) Long.BYTES * pointers.length;
        address = Native.malloc(textOffset + textBytes);
        if (address == 0) {
            throw new OutOfMemoryError("no native memory for a process's arguments");
        }
        ByteBuffer text = ByteBuffer.allocate(textBytes);
        for (int index = 0; index < strings.size(); index++) {
            // One slot is skipped and stays null, to terminate argv.
            pointers[index < argumentCount ? index : index + 1] = address + textOffset + text.position();
            text.put(strings.get(index).array()).put((byte) 0);
        }
        if (base != null) {
            int to = strings.size() + 1;
            int from = 1;
            for (String name : Environment.INHERITED.keySet()) {
                if (!replaced.contains(name)) {
                    pointers[to++] = base.pointers[from];
                }
                from++;
            }
        }
        Pointer memory = new Pointer(address);
        memory.write(0, pointers, 0, pointers.length);
        memory.write(textOffset, text.array(), 0, textBytes);
    }

    long argv() {
        return address;
    }

    long envp() {
        return address + Long.BYTES * (argumentCount + 1L);
    }

    @Override
    public void close() {
        Native.free(address);
    }

    private static List<Bytes> entries(Map<String, Bytes> variables) {
        List<Bytes> entries = new ArrayList<>(variables.size());
        variables.forEach((name, value) -> entries.add(Bytes.wrap(ByteBuffer.allocate(name.length() + 1 + value.size())
                .put(name.getBytes(ISO_8859_1))
                .put((byte) '=')
                .put(value.array())
                .array())));
        return entries;
    }

    private static List<Bytes> concat(List<Bytes> first, List<Bytes> second) {
        List<Bytes> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }
}
