// A radix sort that spends a pass only on the bytes in which the keys differ.
#include "kernel.h"

void sort_by_key(Keyed *items, Keyed *spare, Row count) {
    uint64_t differing = 0;
    bool sorted = true;
    for (Row i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    Keyed *from = items, *to = spare;
    for (int shift = 0; shift < 64 && !sorted; shift += 8) {
        if (!(differing >> shift & 255)) continue;
        Row starts[257] = {0};
        for (Row i = 0; i < count; i++) starts[1 + (from[i].key >> shift & 255)]++;
        for (int digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (Row i = 0; i < count; i++) to[starts[from[i].key >> shift & 255]++] = from[i];
        Keyed *filled = to;
        to = from, from = filled;
    }
    if (from != items) memcpy(items, from, (size_t)count * sizeof *items);
}
