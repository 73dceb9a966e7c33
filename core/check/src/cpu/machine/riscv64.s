.set MACHINE, 243
.set ACTION_FLAGS, 0x40000000
.macro each_register general, vector
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \general a\number, (8 * \number)(s1)
  .endr
  .irp number, 0, 1, 2, 3, 4, 5
    \vector fa\number, (VECTORS + 16 * \number)(s1)
  .endr
.endm
start:
  mv s2, sp
  .irp signal, 4, 7, 8, 11
    li a0, \signal
    li a1, IMAGE + HEADER_BYTES
    li a2, 0
    li a3, 8
    li a7, 134
    ecall
  .endr
request:
  li s3, 0
  li a1, CODE
  li a2, CODE_BYTES
  jal transfer
  li a1, FILES
  li a2, ALL_FILES
  jal transfer
  /* riscv_flush_icache */
  li a0, CODE
  li a1, CODE + CODE_BYTES
  li a2, 0
  li a7, 259
  ecall
  li s1, FILES
run:
  each_register ld, fld
  li t0, CODE
  jalr t0
  each_register sd, fsd
next:
  addi s1, s1, FILE_BYTES
  li t0, FILES + ALL_FILES
  bltu s1, t0, run
  li s3, 1
  li a1, FILES
  li a2, ALL_FILES
  jal transfer
  j request
trapped:
  mv sp, s2
  sb a0, SIGNAL(s1)
  j next
/* Reads standard input, or with s3 = 1 writes standard output, to the last byte. */
transfer:
  mv a0, s3
  addi a7, s3, 63
  ecall
  blez a0, leave
  add a1, a1, a0
  sub a2, a2, a0
  bnez a2, transfer
  ret
leave:
  li a7, 93
  ecall
