/**
 * Lockstep's public Java API, for submitting and following jobs. Start at {@link dev.lockstep.client.LockstepClient}.
 * Its records are also the JSON of the commands and of the HTTP API. Every other package is internal.
 */
@NullMarked
package dev.lockstep.client;

import org.jspecify.annotations.NullMarked;
