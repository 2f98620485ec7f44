// The rows of the statements in queries/*.sql. Times fit a number; any other integer may come as a string.

/** @typedef {number | string} Integer */
/** @typedef {{function: string | null, file: string | null, line: number | null}} Where */
/** @typedef {{first_time: number, last_time: number}} Interval */
/** @typedef {Interval & {tids: number[]}} Segment */
/** @typedef {{pid: number, tid: number, start_time: number, end_time: number | null, name: string | null}} Thread */
/**
 * @typedef {{pid: number, parent_pid: number | null, executable: string, argv: string[], start_time: number,
 *   end_time: number | null, exit_code: number | null, signal: number | null}} Process
 */
/** @typedef {{time: number, pid: number, tid: number, name: string, address: Integer | null}} Signal */
/** @typedef {Signal & {text?: string}} Crash a signal, or a panic with its text */
/** @typedef {{time: number, last_time: number, depth: number, function: string | null, pc: Integer}} Span */
/** @typedef {Interval & {band: number, low: Integer, high: Integer, accesses: number, writes: number}} Heat */
/** @typedef {{start_address: Integer, end_address: Integer, path: string | null}} Mapping */
/** @typedef {{name: string, kind: string, module: string, pid: number, address: Integer, size: number}} Found */
/**
 * @typedef {Where & {depth: number, pc: Integer | null, sp: Integer | null, module: string | null,
 *   call_time: number | null, own: boolean, inlined: boolean}} Frame
 */
/**
 * @typedef {{name: string, type: string | null, value: string, address: Integer | null, size: number | null,
 *   encoding: string, expression: string | null, opens: boolean, register?: string | null,
 *   register_time?: number | null, first_bit?: number | null, bits?: number | null}} Variable
 */
/**
 * @typedef {Where & {chapter: number, heading: string, role: string, time: number, tid: number | null,
 *   text: string}} StoryEvent
 */
/** @typedef {{register: string, value: Integer | null, bytes: string, changed: boolean}} Register */
/**
 * @typedef {{time: number, end_time: number | null, tid: number, arg0: Integer, arg1: Integer, arg2: Integer,
 *   arg3: Integer, arg4: Integer, arg5: Integer, result: Integer | null}} Invocation
 */
/** @typedef {Invocation & {pc: Integer, caller: string | null, file: string | null, line: number | null}} Call */
/** @typedef {{time: number, fd: number, text: string | null}} Printed */
/** @typedef {{register: string | null, address: Integer | null, size: number, value: Integer | null}} Held */
/**
 * @typedef {Where & Held & {time: number | null, pid: number, tid: number, pc: Integer | null,
 *   instruction: string | null, kind: string, note: string | null, inputs: Held[] | null, is_source: boolean,
 *   skipped: number}} Copy
 */
/** @typedef {Where & {time: number, tid: number, source: string, value: Integer | null}} Write */
/**
 * @typedef {{first_time: number, time: number, low: number, high: number, last: number, low_time: number,
 *   high_time: number}} Point
 */
/**
 * @typedef {{address: Integer, size: number, time: number, free_time: number | null, caller: string | null,
 *   file: string | null, line: number | null, free_caller: string | null, free_file: string | null,
 *   free_line: number | null}} Block
 */

/**
 * @typedef {object} Rows
 * @property {Segment} segments
 * @property {Segment} segments_running
 * @property {Interval} syscall_segments
 * @property {Process} processes
 * @property {Thread} threads
 * @property {Signal} signals
 * @property {Crash} crash
 * @property {Crash} panic
 * @property {StoryEvent} story
 * @property {{address: Integer}} main
 * @property {Span} spans
 * @property {{time: number | null}} end_of_call
 * @property {Interval & {depth: number, ticks: number}} short_spans
 * @property {{depth: number | null}} deepest
 * @property {Interval & {tid: number}} turns
 * @property {{tid: number, time: number, name: string, count: number}} syscall_marks
 * @property {Heat} coarse_heat
 * @property {Heat} fine_heat
 * @property {Found} search
 * @property {{file: string}} search_files
 * @property {{file: string}} files
 * @property {{time: number, seconds: number | null}} real_times
 * @property {{module: string, line: number}} line_that_ran
 * @property {{pid: number, tid: number}} runner
 * @property {Frame} stack
 * @property {Frame} innermost
 * @property {Variable} locals
 * @property {{name: string, value: string}} locals_since
 * @property {Variable} watch
 * @property {Variable} children
 * @property {{address: Integer}} address_in
 * @property {Register} registers
 * @property {{value: Integer, module: string | null, name: string | null}} names
 * @property {Mapping} mappings
 * @property {{now: string | null, earlier: string | null}} memory
 * @property {{line: number, count: number}} line_counts
 * @property {Where & {pc: Integer, instruction: string, count: number}} disassembly
 * @property {{time: number | null}} step
 * @property {{pc: Integer}} line_entries
 * @property {{time: number, tid: number, function: string | null}} executions
 * @property {Call} calls_named
 * @property {Call} calls_at
 * @property {{time: number, arguments: string | null}} arguments
 * @property {{time: number, value: string | null}} probes
 * @property {{time: number, value: string | null}} results
 * @property {{time: number, tid: number, name: string, error: string | null, text: string}} syscalls
 * @property {Printed & {line: number, number: number, total: number}} output_lines
 * @property {Printed} output
 * @property {Copy} memory_origin
 * @property {Copy} register_origin
 * @property {{value: Integer | null}} memory_value
 * @property {{value: Integer | null}} register_value
 * @property {{pid: number, address: Integer, size: number, time: number}} other_copies
 * @property {Block} block
 * @property {Block} block_of_pointer
 * @property {{from_time: number, to_time: number | null}} lifetime
 * @property {Write} memory_writes
 * @property {Write} register_writes
 * @property {Point} memory_plot
 * @property {Point} register_plot
 */

export {};
