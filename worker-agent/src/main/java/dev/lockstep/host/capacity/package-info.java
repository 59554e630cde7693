/**
 * Keeps a host from taking more work than its disk and the kernel's limits allow, and detects when it has recovered.
 * Internal.
 */
@NullMarked
package dev.lockstep.host.capacity;

import org.jspecify.annotations.NullMarked;
