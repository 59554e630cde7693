/**
 * Serves the HTTP API and the web pages that use it. Each operation of the API is a {@code Route} in one of the
 * {@code *Routes} classes; the pages are static files in the resource folder {@code pages}. Internal.
 */
@NullMarked
package dev.lockstep.dashboard;

import org.jspecify.annotations.NullMarked;
