.set MACHINE, 62
.set ACTION_FLAGS, 0x44000000
/* Carry, parity, zero, sign and overflow. */
.set KNOWN_FLAGS, 0x8C5
.macro each_register general, vector
  .set at, 0
  .irp name, rax, rcx, rdx, rbx, rsi, rdi, r8, r9
    \general \name, at
    .set at, at + 8
  .endr
  .irp number, 0, 1, 2, 3, 4, 5
    \vector \number, (VECTORS+16*\number)
  .endr
.endm
.macro load name, at
  movq \at(%r12), %\name
.endm
.macro load_vector number, at
  movups \at(%r12), %xmm\number
.endm
.macro store name, at
  movq %\name, \at(%r12)
.endm
.macro store_vector number, at
  movups %xmm\number, \at(%r12)
.endm
start:
  movq %rsp, %r13
  .irp signal, 4, 7, 8, 11
    movl $13, %eax
    movl $\signal, %edi
    movl $(IMAGE + HEADER_BYTES), %esi
    xorl %edx, %edx
    movl $8, %r10d
    syscall
  .endr
request:
  xorl %ebx, %ebx
  movl $CODE, %esi
  movl $CODE_BYTES, %edx
  call transfer
  movl $FILES, %esi
  movl $ALL_FILES, %edx
  call transfer
  movl $FILES, %r12d
run:
  movq FLAGS(%r12), %rax
  andl $KNOWN_FLAGS, %eax
  pushq %rax
  popfq
  each_register load, load_vector
  movl $CODE, %r14d
  call *%r14
  pushfq
  popq FLAGS(%r12)
  andq $KNOWN_FLAGS, FLAGS(%r12)
  each_register store, store_vector
next:
  addq $FILE_BYTES, %r12
  cmpq $(FILES + ALL_FILES), %r12
  jb run
  movl $1, %ebx
  movl $FILES, %esi
  movl $ALL_FILES, %edx
  call transfer
  jmp request
trapped:
  movq %r13, %rsp
  movb %dil, SIGNAL(%r12)
  jmp next
/* Reads standard input, or with %ebx = 1 writes standard output, to the last byte. */
transfer:
  movl %ebx, %eax
  movl %ebx, %edi
  syscall
  testq %rax, %rax
  jle leave
  addq %rax, %rsi
  subq %rax, %rdx
  jnz transfer
  ret
leave:
  movl $60, %eax
  syscall
