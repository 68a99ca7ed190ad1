/* Frames, as in frames.py. Touches no hardware, so that it can be fuzzed on any machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CRC_BYTES 4
#define MAX_BODY 20
#define FRAME_LENGTH(size) (2 * ((size) + CRC_BYTES) + 2)

/* Starts as all zeros. */
struct frame_reader {
    uint8_t bytes[MAX_BODY + CRC_BYTES];
    uint8_t digits;
    bool inside;
};

/* True if this byte completes a sound frame with a body of `size`, which then begins `bytes`. */
bool frame_read(struct frame_reader *reader, uint8_t size, uint8_t byte);

/* Fills FRAME_LENGTH(size) bytes of `text`. */
void frame_write(uint8_t *text, const void *body, uint8_t size);
