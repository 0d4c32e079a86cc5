// Noise that repeats every four pixels, and the blur that takes it out exactly.

const float MIRROR = 0.06;  // A smoother surface reflects one ray, with no noise.

// Two numbers between 0 and 1, each of which takes 16 even steps in any four by four pixels.
vec2 pattern(vec2 pixel) {
    ivec2 p = ivec2(pixel) & 3;
    int mixed = p.x ^ p.y, rank = (mixed & 1) * 8 + (p.y & 1) * 4 + (mixed & 2) + (p.y >> 1);
    return (vec2(rank, (rank * 7 + 3) & 15) + 0.5) / 16.0;
}

// For offsets from -2 to 2. The two ends are the same place in the pattern, so each counts half.
float pattern_weight(int x, int y) {
    return (abs(x) == 2 ? 0.5 : 1.0) * (abs(y) == 2 ? 0.5 : 1.0);
}

// At the picture's rim, the same place in the pattern is taken from the other side.
ivec2 pattern_texel(ivec2 pixel, ivec2 size) {
    pixel += 4 * (ivec2(lessThan(pixel, ivec2(0))) - ivec2(greaterThanEqual(pixel, size)));
    return clamp(pixel, ivec2(0), size - 1);
}
