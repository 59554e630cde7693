package dev.lockstep.value;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a stored field that format 1 lacks. It is written only when it is not empty, zero or false, and reads as that
 * when it is absent. An older program ignores it, and drops it when it rewrites the record. So either losing the field
 * is harmless, or a {@link Feature} keeps it out of a cluster that may have such programs.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.PARAMETER})
public @interface Since {
    /** The format that added the field. */
    int value();
}
