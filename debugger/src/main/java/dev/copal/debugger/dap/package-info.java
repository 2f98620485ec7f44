/**
 * The Debug Adapter Protocol, by which editors debug a trace. {@link
 * dev.copal.debugger.dap.DapServer} is the way in.
 */
@NullMarked
package dev.copal.debugger.dap;

import org.jspecify.annotations.NullMarked;
