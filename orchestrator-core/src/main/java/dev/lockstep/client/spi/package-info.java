/**
 * The interface through which the public client calls its implementation, so that {@code client.internal} depends on
 * {@code client} and not the other way round. Internal.
 */
@NullMarked
package dev.lockstep.client.spi;

import org.jspecify.annotations.NullMarked;
