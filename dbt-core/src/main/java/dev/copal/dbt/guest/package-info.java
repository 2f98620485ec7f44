/**
 * The guest as the tracer knows it: threads, processes, address spaces, and the memory that we
 * share with it. Every other part of the recorder works on these.
 */
@NullMarked
package dev.copal.dbt.guest;

import org.jspecify.annotations.NullMarked;
