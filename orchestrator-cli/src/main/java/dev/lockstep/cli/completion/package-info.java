/** Generates completion scripts for bash and zsh from the commands' picocli definitions. Internal. */
@NullMarked
package dev.lockstep.cli.completion;

import org.jspecify.annotations.NullMarked;
