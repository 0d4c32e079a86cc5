// A tile of a capture: labels, metres, or both in that order. Of several samples, the first stands for the pixel.
// They come from a canvas, whose alpha has the label n as minus the nth normal half float, of which there are 30,720;
// or, if they were DRAWN by a pass of their own, from the same tile of its sheet.
#include <ancon/view.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
#ifdef SAMPLES
uniform sampler2DMS ancon_depths;
#else
uniform sampler2D ancon_depths;
#endif

#ifdef IDS
uniform sampler2D ancon_picture;

float label_at(ivec2 pixel) {
    vec4 texel = texelFetch(ancon_picture, pixel, 0);
#ifdef DRAWN
    return texel.x < 0.0 ? min(-texel.x, 1e9) : 0.0;
#else
    return texel.a < 0.0 ? float(floatBitsToUint(-texel.a) >> 13) - 113.0 * 1024.0 : 0.0;
#endif
}
#endif

// Infinite where nothing was drawn.
float metres_at(ivec2 pixel) {
    vec4 terms = ancon.depth_terms;
    float stored = texelFetch(ancon_depths, pixel, 0).x;
    float metres = (terms.x - stored * terms.y) / (terms.z - stored * terms.w);
    return uintBitsToFloat(stored > 0.0 ? floatBitsToUint(metres) : 0x7F800000u);
}

void main() {
#ifdef DRAWN
    ivec2 pixel = ivec2(gl_FragCoord.xy);
#else
    ivec2 pixel = ivec2(ancon_uv * ancon.resolution);
#endif
#if defined(IDS) && defined(DEPTH)
    result = vec4(label_at(pixel), metres_at(pixel), 0.0, 0.0);
#elif defined(IDS)
    result = vec4(label_at(pixel));
#else
    result = vec4(metres_at(pixel));
#endif
}
