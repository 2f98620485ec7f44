// build: -nostdlib -static
// What random sequences seldom or never come up with. A fault goes on at the address in `resume`.
.intel_syntax noprefix

.macro sys number
    mov eax, \number
    syscall
.endm

.macro faulting instruction:vararg
    mov qword ptr [rip + resume], offset 9f
    \instruction
9:
.endm

.macro fill_registers
    .irp r, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    lea \r, [rip + data + 64]
    .endr
.endm

.text
.globl _start
_start:
    lea rdi, [rip + alternate]
    xor esi, esi
    sys 131                             // sigaltstack
    .irp signal, 4, 5, 7, 8, 11
    mov edi, \signal
    lea rsi, [rip + action]
    xor edx, edx
    mov r10d, 8
    sys 13                              // rt_sigaction
    .endr
    mov edi, 0x20000000                 // A page of code and data, with nothing after it.
    mov esi, 4096
    mov edx, 7
    mov r10d, 0x32
    mov r8, -1
    xor r9d, r9d
    sys 9                               // mmap

// OracleTest plants its faults in these.
    mov rbx, [rip + data]
    add rbx, 5
    mov [rip + data + 8], rbx
    mov [rip + data + 8], rbx
    movups xmm1, [rip + data]
    lea rsi, [rip + data]
    mov ecx, 3
    bt [rsi], ecx
    rdtsc

// One block that uses every register, in a loop.
    mov dword ptr [rip + counter], 3
1:  fill_registers
    .irp r, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    add [\r], \r
    xchg \r, [rip + data + 16]
    .endr
    dec dword ptr [rip + counter]
    jnz 1b

// The stack pointer as an operand.
    push rsp
    pop rsp
    push qword ptr [rsp]
    push qword ptr [rsp + 8]
    pop qword ptr [rsp]
    pop qword ptr [rsp - 16]
    push word ptr 7
    pop word ptr [rsp - 2]
    mov rbp, rsp
    enter 24, 0
    enter 8, 1
    enter 0, 3
    leave
    leave
    leave
    push offset 1f
    call [rsp]
1:  add rsp, 16
    mov qword ptr [rsp - 8], offset 1f
    call [rsp - 8]
1:  pop rax
    push 1
    call 2f
    jmp 1f
2:  ret 8
1:  call 1f
1:  pop rax
    pushfq
    popfq

// Results that are also the address.
    lea rax, [rip + data]
    mov [rax], rax
    mov rax, [rax]
    xchg [rax], rax
    xadd [rax], rax
    mov [rax], rax
    cmpxchg [rax], rbx
    xadd rbx, rbx
    xchg ah, al
    xchg eax, eax

// Redundant and ignored prefixes.
    .byte 0x48, 0x66, 0x01, 0xc3        // add bx, ax: the REX is not last.
    .byte 0x64, 0x65, 0x8d, 0x04, 0x1b  // lea eax, gs:[rbx + rbx]
    .byte 0x66, 0x66, 0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0, 0
    .byte 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x2e, 0x48, 0x8b, 0x05  // 15 bytes
    .long data - 1f
1:  .byte 0x41, 0x8b, 0x0d              // REX.B does not stop this being rip-relative.
    .long data - 1f
1:  .byte 0x66, 0x66, 0x48, 0xe8, 0, 0, 0, 0    // The call in a TLS sequence.
    pop rax
    .byte 0x67, 0xe8, 0, 0, 0, 0        // What linkers relax a call through the GOT to.
    pop rax
    call 2f
    jmp 1f
2:  rep ret
1:

// Strings: long, overlapping, empty, and running into a fault.
    lea rsi, [rip + data]
    lea rdi, [rsi + 1]
    mov ecx, 700
    rep movsb
    rep stosq
    repe cmpsb
    mov edi, 0x20000000 + 4096 - 20
    mov ecx, 5
    faulting rep stosq
    faulting rep stosq
    mov edi, 0x20000000 + 4096 - 40
    mov ecx, 9
    or rax, -1
    cmp eax, eax                        // Intel's CPUs show these flags at the fault; AMD's do not.
    faulting repne scasq
    .irp count, 0, 1                    // With 32-bit addresses: no element, and a fault at the first.
    mov rcx, 0xff00000000 + \count
    mov rsi, 0xee00000010
    mov rdi, 0xdd00000010
    faulting .byte 0x67, 0xf3, 0xa4     // rep movsb
    .endr

// A gather that faults at its third element.
    mov dword ptr [rip + data + 512], 0
    mov dword ptr [rip + data + 516], 4
    mov dword ptr [rip + data + 520], 0x10000000
    vmovdqu xmm1, [rip + data + 512]
    vpcmpeqd ymm2, ymm2, ymm2
    lea rax, [rip + data]
    faulting vpgatherdd xmm0, [rax + xmm1], xmm2

// Saving only the upper halves of vectors, to an area whose start is not mapped.
    mov edi, 0x20000000 - 448
    mov eax, 4
    xor edx, edx
    mov qword ptr [rip + resume], offset 1f
    xsavec [rdi]
    ud2                                 // One signal, whether or not this CPU minds.
1:

// An enter that faults at a copy's load, at a copy's store, and at the new top of the stack.
    mov rbx, rsp
    mov esp, 0x20000000 + 256
    mov ebp, 0x20000000 + 16
    faulting enter 0, 5
    mov rbp, 0x8000000000000000
    faulting enter 0, 5
    mov esp, 0x20000000 + 24
    mov ebp, 0x20000000 + 256
    faulting enter 0, 5
    mov esp, 0x20000000 + 512
    faulting enter 1024, 3
    mov esp, 0x20000000 + 600
    faulting enter 1024, 0
    mov rsp, rbx

// x87 stores that an unmasked exception cancels, and one that it does not.
    .macro unmasked value, store:vararg
    fninit
    fldcw [rip + no_masks]
    \value
    \store
    .endm
    unmasked fnop, fstp tbyte ptr [rip + data + 600]
    unmasked fnop, fistp word ptr [rip + data + 600]
    unmasked "fld tbyte ptr [rip + huge]", fst dword ptr [rip + data + 600]
    unmasked "fld tbyte ptr [rip + tiny]", fst qword ptr [rip + data + 600]
    unmasked fldpi, fst dword ptr [rip + data + 600]
    fninit

// Stores that run off their page, of which a CPU may do a part.
    mov edi, 0x20000000 + 4096
    fldpi
    faulting fbstp [rdi - 8]
    faulting fnsave [rdi - 64]
    faulting fxsave [rdi - 256]
    mov eax, 7
    xor edx, edx
    faulting xsave [rdi - 640]

// Faults and traps.
    faulting ud2
    faulting hlt
    faulting int3
    faulting .byte 0xcd, 3
    faulting int 0x21
    faulting .byte 0x06                 // Not an instruction in 64-bit mode.
    faulting .byte 0xf0, 0x90           // lock nop
    faulting .fill 16, 1, 0x66
    faulting movaps xmm0, [rip + data + 1]
    faulting mov [rip + _start], al
    xor ecx, ecx
    faulting div ecx
    faulting call [rcx]
    faulting call rcx
    pop rax
    faulting jmp data
    mov rbx, rsp
    xor esp, esp
    faulting call _start
    faulting ret
    mov rsp, rbx

// Code that changes its next instruction, and an instruction that runs off its page.
    lea rsi, [rip + changing]
    mov edi, 0x20000000
    mov ecx, changing_end - changing
    rep movsb
    mov ebx, 0x20000000
    call rbx
    call rbx
    mov dword ptr [rbx + 4092], 0x00b8c0ff      // inc eax; mov eax, ...
    add ebx, 4092
    faulting jmp rbx

    xor edi, edi
    sys 231                             // exit_group

changing:
    inc byte ptr [rip + 1]
    mov eax, 1
    ret
changing_end:

handler:
    mov rax, [rip + resume]
    mov [rdx + 168], rax
    ret
restorer:
    sys 15                              // rt_sigreturn

.data
.balign 64
data:       .quad 0x1122334455667788
            .fill 1016, 1, 0x5a
no_masks:   .quad 0x340
huge:       .quad 0x8000000000000000, 0x7000
tiny:       .quad 0x8000000000000000, 0x1000
resume:     .quad 0
counter:    .quad 0
action:     .quad handler, 0x4c000004, restorer, 0       // SIGINFO, ONSTACK, RESTORER, NODEFER
alternate:  .quad stack, 0, 16384
.bss
stack:      .skip 16384
.section .note.GNU-stack, "", @progbits
