/**
 * Where two runs of one program part. {@link dev.copal.diagnosis.diff.Diff} pairs their threads,
 * walks each pair through the program's own code in step, then compares what the processes wrote
 * and how they ended. Only the differences are explained, by following values back in both runs.
 */
@NullMarked
package dev.copal.diagnosis.diff;

import org.jspecify.annotations.NullMarked;
