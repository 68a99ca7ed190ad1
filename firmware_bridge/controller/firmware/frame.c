#include "frame.h"

#include <string.h>

static uint32_t crc32(const uint8_t *bytes, uint8_t size)
{
    uint32_t crc = UINT32_MAX;
    while (size--) {
        crc ^= *bytes++;
        for (uint8_t bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
    }
    return ~crc;
}

static int8_t digit_value(uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return byte >= 'A' && byte <= 'F' ? byte - 'A' + 10 : -1;
}

bool frame_read(struct frame_reader *reader, uint8_t size, uint8_t byte)
{
    if (byte == ':') {
        reader->inside = true;
        reader->digits = 0;
        return false;
    }
    if (!reader->inside)
        return false;
    if (reader->digits == 2 * (size + CRC_BYTES)) {
        uint32_t crc;
        memcpy(&crc, reader->bytes + size, CRC_BYTES);
        reader->inside = false;
        return byte == '\n' && crc == crc32(reader->bytes, size);
    }
    int8_t value = digit_value(byte);
    uint8_t *place = &reader->bytes[reader->digits++ / 2];
    *place = *place << 4 | (value & 15);
    reader->inside = value >= 0;
    return false;
}

static uint8_t *write_hex(uint8_t *text, const uint8_t *bytes, uint8_t size)
{
    static const char digits[] = "0123456789ABCDEF";
    for (; size--; bytes++) {
        *text++ = digits[*bytes >> 4];
        *text++ = digits[*bytes & 15];
    }
    return text;
}

void frame_write(uint8_t *text, const void *body, uint8_t size)
{
    uint32_t crc = crc32(body, size);
    *text++ = ':';
    text = write_hex(text, body, size);
    text = write_hex(text, (const uint8_t *)&crc, CRC_BYTES);
    *text = '\n';
}
