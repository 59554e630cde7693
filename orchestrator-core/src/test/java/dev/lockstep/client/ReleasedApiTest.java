package dev.lockstep.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import com.google.common.reflect.ClassPath;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Fails when the public API loses or changes anything that {@code released-api.txt} lists. To release additions, copy
 * {@code target/current-api.txt} over that file.
 */
class ReleasedApiTest {
    @Test
    void everythingThatWasReleasedIsStillThere() throws IOException {
        List<String> released = Resources.readLines(ReleasedApiTest.class.getResource("released-api.txt"), UTF_8);
        SortedSet<String> current = current();
        Files.write(Path.of("target/current-api.txt"), current);

        assertThat(released).isNotEmpty();
        assertThat(released.stream().filter(line -> !current.contains(line)))
                .as("what programs built on the release may use, and the API has lost")
                .isEmpty();
    }

    static SortedSet<String> current() throws IOException {
        SortedSet<String> lines = new TreeSet<>();
        for (ClassPath.ClassInfo found :
                ClassPath.from(LockstepClient.class.getClassLoader()).getAllClasses()) {
            if (found.getPackageName().equals(LockstepClient.class.getPackageName()) && isVisible(found.load())) {
                signatures(found.load())
                        .map(line -> line.replaceAll("dev\\.lockstep\\.client\\.(?=[A-Z])", ""))
                        .forEach(lines::add);
            }
        }
        return lines;
    }

    private static boolean isVisible(Class<?> type) {
        return Modifier.isPublic(type.getModifiers())
                && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
    }

    /** A line for the type, for each of its supertypes, and for each member with its generic types and exceptions. */
    private static Stream<String> signatures(Class<?> type) {
        Stream<String> supertypes = Stream.concat(
                        Stream.of(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(Objects::nonNull)
                .map(supertype -> "is a " + supertype.getTypeName());
        Stream<String> members = Stream.<Member[]>of(
                        type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
                .flatMap(Stream::of)
                .filter(member -> (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0)
                .filter(member -> !member.isSynthetic())
                .map(ReleasedApiTest::signature);
        String kind = Modifier.toString(type.getModifiers()) + (type.isInterface() ? "" : " class");
        return Stream.concat(Stream.of(kind), Stream.concat(supertypes, members))
                .map(line -> type.getName() + ": " + line);
    }

    /** Whether a method is final or synchronized makes no difference to callers of these final classes. */
    private static String signature(Member member) {
        if (member instanceof Method method) {
            return method.toGenericString().replaceAll("\\b(final|synchronized) ", "");
        }
        return member instanceof Field field ? field.toGenericString() : ((Constructor<?>) member).toGenericString();
    }
}
