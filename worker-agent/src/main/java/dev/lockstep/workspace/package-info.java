/**
 * Manages a worker's files: job folders, inputs, the output and progress files of attempts, secrets and config.
 * Internal.
 */
@NullMarked
package dev.lockstep.workspace;

import org.jspecify.annotations.NullMarked;
