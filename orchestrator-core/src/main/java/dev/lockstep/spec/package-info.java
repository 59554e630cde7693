/**
 * Turns a job file into a checked submission, or into a list of everything that is wrong with it, each
 * problem with its line and column. Internal.
 */
@NullMarked
package dev.lockstep.spec;

import org.jspecify.annotations.NullMarked;
