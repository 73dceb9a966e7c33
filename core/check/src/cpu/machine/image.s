/* An executable with one segment. It reads CODE_BYTES of code and RUNS register files, runs the code on each file, writes
   the files back, and starts over. A signal ends that one run, and its number goes in the file. */
.set CODE, FILES - CODE_BYTES - 4096
.set ALL_FILES, RUNS * FILE_BYTES
.set HEADER_BYTES, 120
.set FLAGS, 64
.set SIGNAL, 72
.set VECTORS, 80
.text
image:
.byte 127, 69, 76, 70, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0
.2byte 2, MACHINE
.4byte 1
.8byte IMAGE + start - image, 64, 0
.4byte 0
.2byte 64, 56, 1, 0, 0, 0
.4byte 1, 7
.8byte 0, IMAGE, IMAGE, end - image, FILES + ALL_FILES - IMAGE, 4096
/* The handler does not return, so its signal must not be blocked. x86-64 demands a restorer all the same. */
action:
.8byte IMAGE + trapped - image, ACTION_FLAGS, 0, 0
BODY
end:
.size image, end - image
