/**
 * {@code lockstep dashboard}: the HTTP API, and the pages that are built on it. Only {@link
 * dev.lockstep.cli.dashboard.DashboardCommand} may be loaded by other commands, so it names no class of the server's libraries.
 */
@NullMarked
package dev.lockstep.cli.dashboard;

import org.jspecify.annotations.NullMarked;
