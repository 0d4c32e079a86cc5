// A canvas's depth, and the labels in its alpha, onto a tile. Of several samples, the first stands for the pixel.
// The label n is stored as minus the nth normal half float, of which there are 30,720.
in vec2 ancon_uv;
layout(location = 0) out vec4 result;
#ifdef SAMPLES
uniform sampler2DMS ancon_depths;
#else
uniform sampler2D ancon_depths;
uniform sampler2D ancon_picture;
#endif

void main() {
    result = vec4(0.0);
#ifdef SAMPLES
    ivec2 pixel = ivec2(ancon_uv * vec2(textureSize(ancon_depths)));
#else
    ivec2 pixel = ivec2(ancon_uv * vec2(textureSize(ancon_depths, 0)));
    float alpha = texelFetch(ancon_picture, pixel, 0).a;
    result.x = alpha < 0.0 ? 113.0 * 1024.0 - float(floatBitsToUint(-alpha) >> 13) : 0.0;
#endif
    gl_FragDepth = texelFetch(ancon_depths, pixel, 0).x;
}
