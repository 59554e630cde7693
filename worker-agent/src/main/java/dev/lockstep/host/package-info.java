/**
 * Carries out a worker's decisions on a real machine: prepares phases, and runs each attempt as processes. Internal.
 */
@NullMarked
package dev.lockstep.host;

import org.jspecify.annotations.NullMarked;
