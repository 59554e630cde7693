package dev.lockstep.value;

import io.soabase.recordbuilder.core.RecordBuilder;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has the compiler generate {@code NameBuilder} for a record. By implementing {@code NameBuilder.With} the record gets
 * a method {@code withComponent} for each component, so that a new component needs no change to the code that copies
 * it.
 */
@RecordBuilder.Template(options = @RecordBuilder.Options(addStaticBuilder = false, enableGetters = false))
@Retention(RetentionPolicy.SOURCE)
@Target(ElementType.TYPE)
public @interface Withers {}
