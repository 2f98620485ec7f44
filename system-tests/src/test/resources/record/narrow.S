// build: -m32 -nostdlib -static
// A 32-bit program. It prints a line, runs its arguments as a child, and exits with 5.
    .globl _start
_start:
    mov $4, %eax; mov $1, %ebx; mov $line, %ecx; mov $7, %edx; int $0x80   // write
    mov $2, %eax; int $0x80                                                // fork
    test %eax, %eax; jnz 1f
    mov $11, %eax; mov 8(%esp), %ebx; lea 8(%esp), %ecx; xor %edx, %edx; int $0x80   // execve
1:  mov %eax, %ebx; mov $7, %eax; xor %ecx, %ecx; xor %edx, %edx; int $0x80          // waitpid
    mov $1, %eax; mov $5, %ebx; int $0x80                                  // exit
line:
    .ascii "narrow\n"
