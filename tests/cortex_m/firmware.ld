/* Memory that all the emulated boards have. The firmware keeps nothing in RAM but its stack. */
MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) *(.bss*) *(COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}
ASSERT(SIZEOF(.data) == 0, "the model must need no static RAM")
stack_bottom = ORIGIN(RAM);
stack_top = ORIGIN(RAM) + LENGTH(RAM);
