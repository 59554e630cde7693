/**
 * Internal. What users do with a job's files: list and fetch artifacts, find lost ones for a retry, and hand on those of a
 * drained worker.
 */
@NullMarked
package dev.lockstep.client.artifacts;

import org.jspecify.annotations.NullMarked;
