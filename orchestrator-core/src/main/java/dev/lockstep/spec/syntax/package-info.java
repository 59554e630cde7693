/**
 * Reads YAML or JSON into values that know their line and column, and collects the problems found in them. It knows the
 * keys of a job file, but not their meaning. Internal.
 */
@NullMarked
package dev.lockstep.spec.syntax;

import org.jspecify.annotations.NullMarked;
