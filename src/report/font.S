// The font's file, whole and unchanged. Its pages stay on disk until a picture is drawn.
    .section .rodata.spectrad_font, "a"
    .global spectrad_font
    .hidden spectrad_font
    .balign 8
spectrad_font:
    .incbin FONT_FILE

    .section .note.GNU-stack, "", %progbits
