/**
 * An agent's part in moving files: its stores, its cache, fetching what an attempt reads, and storing what one has made.
 * All of it runs on attempts' threads or the HTTP server's, never on the worker's loop.
 */
@NullMarked
package dev.lockstep.artifacts;

import org.jspecify.annotations.NullMarked;
