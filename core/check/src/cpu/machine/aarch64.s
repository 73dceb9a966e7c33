.set MACHINE, 183
.set ACTION_FLAGS, 0x40000000
.macro address to, value
  movz \to, (\value) >> 16, lsl 16
  movk \to, (\value) & 0xFFFF
.endm
.macro each_register move
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    \move x\number, [x19, 8 * \number]
  .endr
  .irp number, 0, 1, 2, 3, 4, 5
    \move q\number, [x19, VECTORS + 16 * \number]
  .endr
.endm
start:
  mov x20, sp
  .irp signal, 4, 7, 8, 11
    mov x0, \signal
    adr x1, action
    mov x2, 0
    mov x3, 8
    mov x8, 134
    svc 0
  .endr
request:
  mov x21, 0
  address x1, CODE
  mov x2, CODE_BYTES
  bl transfer
  address x1, FILES
  address x2, ALL_FILES
  bl transfer
  address x22, CODE
  mov x0, x22
  .rept CODE_BYTES / 16
    dc cvau, x0
    dsb ish
    ic ivau, x0
    add x0, x0, 16
  .endr
  dsb ish
  isb
  address x19, FILES
run:
  ldrb w9, [x19, FLAGS]
  lsl w9, w9, 28
  msr nzcv, x9
  each_register ldr
  blr x22
  mrs x9, nzcv
  lsr x9, x9, 28
  str x9, [x19, FLAGS]
  each_register str
next:
  add x19, x19, FILE_BYTES
  address x9, (FILES+ALL_FILES)
  cmp x19, x9
  b.lo run
  mov x21, 1
  address x1, FILES
  address x2, ALL_FILES
  bl transfer
  b request
trapped:
  mov sp, x20
  strb w0, [x19, SIGNAL]
  b next
/* Reads standard input, or with x21 = 1 writes standard output, to the last byte. */
transfer:
  mov x0, x21
  add x8, x21, 63
  svc 0
  cmp x0, 0
  b.le leave
  add x1, x1, x0
  subs x2, x2, x0
  b.ne transfer
  ret
leave:
  mov x8, 93
  svc 0
