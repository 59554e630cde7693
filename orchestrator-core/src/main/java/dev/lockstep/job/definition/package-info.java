/**
 * Describes a checked job file as records. They are stored as they are, so their components are part of the stored
 * format. Internal.
 */
@NullMarked
package dev.lockstep.job.definition;

import org.jspecify.annotations.NullMarked;
