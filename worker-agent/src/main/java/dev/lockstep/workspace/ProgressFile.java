package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.protocol.Progress;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The file {@code LOCKSTEP_PROGRESS} of one attempt. Only its last line is ever read. */
public final class ProgressFile {
    private static final String NUMBER = "(\\d{1,18}(?:\\.\\d{1,18})?)";
    private static final Pattern AMOUNT = Pattern.compile(NUMBER + " ?(?:%|/ ?" + NUMBER + ")(?:[:,]?\\s+|$)");
    private static final int USUAL_WINDOW_BYTES = Limits.KIB;
    private static final int LARGEST_WINDOW_BYTES = Limits.MIB;

    private final File file;
    private final Secrets secrets;
    private @Nullable Progress latest;

    ProgressFile(Path file, Secrets secrets) {
        this.file = file.toFile();
        this.secrets = secrets;
    }

    /** The latest progress. While the file is empty, missing or unreadable, it is the previous value. */
    public @Nullable Progress read() {
        // This also skips a named pipe, which has length 0 and would block when opened.
        if (file.length() == 0) {
            return latest;
        }
        try (RandomAccessFile content = new RandomAccessFile(file, "r")) {
            String line = lastLine(content, USUAL_WINDOW_BYTES);
            latest = line.isEmpty() ? latest : parse(line);
            return latest;
        } catch (IOException e) {
            return latest;
        }
    }

    private String lastLine(RandomAccessFile content, int window) throws IOException {
        long size = content.length();
        byte[] bytes = new byte[(int) Math.min(size, window)];
        content.seek(size - bytes.length);
        content.readFully(bytes);
        String text = new String(secrets.mask(bytes), UTF_8).stripTrailing();
        int start = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
        if (start == 0 && size > window && window < LARGEST_WINDOW_BYTES) {
            return lastLine(content, LARGEST_WINDOW_BYTES);
        }
        return text.substring(start).strip();
    }

    static Progress parse(String line) {
        Matcher amount = AMOUNT.matcher(line);
        if (!amount.lookingAt()) {
            return new Progress(null, message(line));
        }
        double whole = amount.group(2) == null ? 100 : Double.parseDouble(amount.group(2));
        Double fraction = whole == 0 ? null : Math.min(1, Double.parseDouble(amount.group(1)) / whole);
        return new Progress(fraction, message(line.substring(amount.end())));
    }

    private static @Nullable String message(String text) {
        return text.isEmpty() ? null : Text.abbreviate(text, Progress.MESSAGE_CHARACTERS);
    }
}
