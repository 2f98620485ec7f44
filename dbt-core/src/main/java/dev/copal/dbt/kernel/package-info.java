/** Sees the guest through the kernel: system calls, signals, and the starts and ends of threads. */
@NullMarked
package dev.copal.dbt.kernel;

import org.jspecify.annotations.NullMarked;
