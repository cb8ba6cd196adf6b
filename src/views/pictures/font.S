// The font, as pack_font.py leaves it. Its pages stay on disk until a picture is drawn.
    .section .rodata.spectrad_font, "a"
    .global spectrad_font, spectrad_font_bytes
    .hidden spectrad_font, spectrad_font_bytes
    .balign 4
spectrad_font_bytes:
    .long 1f - spectrad_font
spectrad_font:
    .incbin FONT_FILE
1:

    .section .note.GNU-stack, "", %progbits
