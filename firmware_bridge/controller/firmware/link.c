#include "link.h"

#include <avr/interrupt.h>
#include <string.h>

/* 16 MHz comes within 2.1% of 115200 baud, as it does for the bootloader. */
#define BAUD_TOL 3
#include <util/setbaud.h>

#include "frame.h"

_Static_assert(sizeof(struct request) <= MAX_BODY, "a request must fit the frame reader");

/* Its 8-bit places wrap by themselves. An overrun spoils frames, which the CRC then refuses. */
static volatile uint8_t received[256], received_end;
static uint8_t received_start;

static uint8_t outgoing[FRAME_LENGTH(sizeof(struct status))];
static volatile uint8_t sent = sizeof outgoing;

ISR(USART_RX_vect)
{
    received[received_end++] = UDR0;
}

ISR(USART_UDRE_vect)
{
    UDR0 = outgoing[sent++];
    if (sent == sizeof outgoing)
        UCSR0B &= ~_BV(UDRIE0);
}

void link_start(void)
{
    UCSR0A = USE_2X << U2X0;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UBRR0H = UBRRH_VALUE;
    UBRR0L = UBRRL_VALUE;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

bool link_receive(struct request *request)
{
    static struct frame_reader reader;
    while (received_start != received_end)
        if (frame_read(&reader, sizeof *request, received[received_start++])) {
            memcpy(request, reader.bytes, sizeof *request);
            return request->version == VERSION;
        }
    return false;
}

bool link_send(const struct status *status)
{
    if (sent < sizeof outgoing)
        return false;
    frame_write(outgoing, status, sizeof *status);
    sent = 0;
    UCSR0B |= _BV(UDRIE0);
    return true;
}
