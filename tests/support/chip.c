/* An ATmega328P in simavr, as a library for chip.py. Time passes only in `chip_run`. */
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_hex.h>
#include <stdlib.h>

enum { DDRB = 0x24, PORTB, PIND = 0x29, DDRD, PORTD, MCUSR = 0x54, UCSR0A = 0xC0, UBRR0L = 0xC4 };
enum { EXTRF = 2, U2X0 = 2, SPARE = 0x7000, BOOTLOADER = 0x7800 };

typedef void (*on_byte_t)(uint8_t byte);
/* Bit n stands for Arduino pin Dn. A pin that is neither driven high nor low floats. */
typedef void (*on_pins_t)(uint64_t cycle, uint16_t high, uint16_t low);

struct chip {
    avr_t *avr;
    on_byte_t on_byte;
    on_pins_t on_pins;
    uint64_t cycle;
    uint16_t high, low;
};

static void hurry(avr_t *avr, avr_cycle_count_t cycles) {}

static void hear(avr_irq_t *irq, uint32_t byte, void *chip)
{
    ((struct chip *)chip)->on_byte(byte);
}

static avr_irq_t *uart(struct chip *chip, int irq)
{
    return avr_io_getirq(chip->avr, AVR_IOCTL_UART_GETIRQ('0'), irq);
}

struct chip *chip_new(on_byte_t on_byte, on_pins_t on_pins)
{
    struct chip *chip = malloc(sizeof *chip);
    *chip = (struct chip){avr_make_mcu_by_name("atmega328p"), on_byte, on_pins};
    avr_init(chip->avr);
    chip->avr->frequency = 16000000;
    chip->avr->sleep = hurry;
    uint32_t no_echo_or_sleep = 0;
    avr_ioctl(chip->avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo_or_sleep);
    avr_irq_register_notify(uart(chip, UART_IRQ_OUTPUT), hear, chip);
    return chip;
}

void chip_load(struct chip *chip, const char *path, int is_bootloader)
{
    ihex_chunk_p chunks;
    read_ihex_chunks(path, &chunks);
    chip->avr->reset_pc = is_bootloader ? BOOTLOADER : 0;
    avr_loadcode(chip->avr, chunks->data, chunks->size, chip->avr->reset_pc);
    free_ihex_chunks(chunks);
}

void chip_reset(struct chip *chip)
{
    avr_reset(chip->avr);
    chip->avr->data[MCUSR] = EXTRF;
}

/* Sends the program into a loop that it never leaves. */
void chip_hang(struct chip *chip)
{
    uint8_t jump_to_itself[] = {0xFF, 0xCF};
    avr_loadcode(chip->avr, jump_to_itself, sizeof jump_to_itself, SPARE);
    chip->avr->pc = SPARE;
    chip->avr->state = cpu_Running;
}

int chip_baud(struct chip *chip)
{
    uint8_t *data = chip->avr->data;
    return chip->avr->frequency / (data[UCSR0A] & U2X0 ? 8 : 16) / (data[UBRR0L] + 1);
}

void chip_receive(struct chip *chip, const uint8_t *bytes, int count)
{
    while (count--)
        avr_raise_irq(uart(chip, UART_IRQ_INPUT), *bytes++);
}

/* `grounded` are the pins that a switch holds low. Returns the cycle reached, or 0 if it crashed. */
uint64_t chip_run(struct chip *chip, uint64_t until, uint8_t grounded)
{
    avr_t *avr = chip->avr;
    while (chip->cycle < until) {
        uint16_t driven = avr->data[DDRB] << 8 | avr->data[DDRD];
        uint16_t level = avr->data[PORTB] << 8 | avr->data[PORTD];
        uint16_t high = driven & level, low = driven & ~level;
        if (high != chip->high || low != chip->low)
            chip->on_pins(chip->cycle, chip->high = high, chip->low = low);
        /* An open switch reads high only through the pull-up. */
        avr->data[PIND] = level & ~grounded;
        uint64_t before = avr->cycle;
        if (avr_run(avr) >= cpu_Done)
            return 0;
        /* Some versions count from zero again at a reset. */
        chip->cycle += avr->cycle > before ? avr->cycle - before : 0;
    }
    return chip->cycle;
}
