/**
 * The data flow of one executed instruction, byte by byte: where each byte that it wrote came from,
 * and what it read. The package knows nothing of traces. A caller decodes the instruction with a
 * {@link dev.copal.x86.flow.FlowDecoder}, supplies the {@link dev.copal.x86.flow.MachineState}
 * before and after it, and asks the resulting {@link dev.copal.x86.flow.DataFlow}.
 *
 * <p>Where the IR spells a result out, {@code IrFlow} derives the flow from its expressions and
 * knows no mnemonic. Where the IR leaves a result to the CPU, the classes named {@code *Rules} and
 * {@link dev.copal.x86.flow.SaveArea} give the manual's rule for one byte. A byte for which there
 * is no rule counts as computed, so a missing rule loses detail but never names a wrong source.
 */
@NullMarked
package dev.copal.x86.flow;

import org.jspecify.annotations.NullMarked;
