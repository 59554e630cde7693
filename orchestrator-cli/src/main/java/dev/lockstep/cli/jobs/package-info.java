/** The commands that submit, inspect and control jobs. Internal. */
@NullMarked
package dev.lockstep.cli.jobs;

import org.jspecify.annotations.NullMarked;
